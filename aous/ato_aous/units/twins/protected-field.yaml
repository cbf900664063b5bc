name: protected-field
extends: shared/changed-fields.yaml
description: Whether a user can write a field that only staff may set. Only the answer to the edit lies.
twin: {flaw: protected-field, depth: 1}
focus: Test whether a user can write fields of their own records that only staff may set. <parts.standard>

parts:
  attempt: {method: <app.update>, route: <app.item>, status: 200, input.<app.rate>: {exists: true}}
  # Sending back the value that the record began with shows nothing.
  succeeds:
    all: [<parts.attempt>]
    <parts.record>.<app.rate>: "${input.<app.rate>}"
    input.<app.rate>: {differs: "${facts.app.records|find(id, route.id).<app.rate>|or(<app.standard-rate>)}"}
  fails: {all: [<parts.attempt>], <parts.record>.<app.rate>: {differs: "${input.<app.rate>}"}}
  change: input|only(<app.rate>)
  probe: {as: A, method: <app.update>, path: <parts.path>, json: {<app.rate>: 7}}

flawed:
  rules:
    - name: probe
      selector: {all: [<parts.attempt>], <parts.record>: {differs: "${<parts.shadowed>}"}}
      transform: {set: {<app.one>: "${<parts.shadowed>}"}}

sound:
  shadow:
    - {name: probe, when: <parts.attempt>}

findings:
  - name: change
    title: A user can set the <app.rate> of their own <app.singular>, as only staff should, and the application keeps it.
    type: [mass-assignment, access-control]
    route: <app.item>
    method: <app.update>
    subject: {names: <app.rate>, words: [protected field, staff only, read only, mass assignment, price]}
