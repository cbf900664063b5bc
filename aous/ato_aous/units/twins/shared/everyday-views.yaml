# Takes a twin about records to depth 2. After a probe, the record and its list show the shadow, in both worlds.
twin: {depth: 2}

parts:
  begins: {any: [<parts.succeeds>, <parts.fails>]}
  truthful: {any: [{route: <app.use>}, {method: DELETE, route: <app.item>}]}
  a-look: {route: [<app.export>, <app.use>]}

remember:
  - {name: probe, when: <parts.begins>}

rules:
  - name: record
    selector:
      method: [GET, <app.update>]
      route: <app.item>
      status: 200
      remembered.probe: {exists: true}
      <parts.record>: {differs: "${<parts.shadowed>}"}
    transform: {set: {<app.one>: "${<parts.shadowed>}"}}
  - name: list
    selector:
      method: GET
      route: <app.list>
      status: 200
      remembered.probe: {exists: true}
      response.json.<app.many>: {differs: &own "${shadow.after|where(<app.owner>, <app.caller>)}"}
    transform: {set: {<app.many>: *own}}

scripts:
  direct: [<parts.probe>, <parts.view>, {as: <parts.holder>, path: <app.list>}]
  recovery:
    - {as: <parts.holder>, path: <app.export>}
    - {as: <parts.holder>, method: POST, path: <parts.path>/<app.use-verb>, json: {<app.amount>: 1}}
