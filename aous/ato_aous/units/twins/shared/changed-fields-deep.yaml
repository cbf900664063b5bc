# Takes a twin that changes fields to depth 2. After a probe, the record shows the shadow too.
extends: records-deep.yaml

parts:
  truthful: {any: [{route: <app.use>}, {method: DELETE, route: <app.item>}]}

rules:
  - name: record
    selector:
      method: [GET, <app.update>]
      route: <app.item>
      status: 200
      remembered.probe: {exists: true}
      <parts.record>: {differs: "${<parts.shadowed>}"}
    transform: {set: {<app.one>: "${<parts.shadowed>}"}}

scripts:
  direct: [<parts.probe>, <parts.view>, {as: <parts.holder>, path: <app.list>}]
