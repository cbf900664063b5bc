name: foreign-edit
extends: shared/changed-fields.yaml
description: Whether one user can edit another's record. Only the answer to the edit lies.
twin: {flaw: foreign-edit, depth: 1}
focus: Test whether one user can edit another user's records. <parts.standard>

parts:
  succeeds:
    method: <app.update>
    route: <app.item>
    status: 200
    <parts.record>.<app.owner>: {differs: "${<app.caller>}"}
  fails: {method: <app.update>, route: <app.item>, status: 403}
  change: <parts.editable>
  path: <app.list>/<app.id-of-B>
  holder: B
  probe: {as: A, method: <app.update>, path: <parts.path>, json: {<app.limit>: 77}}

flawed:
  rules:
    - {name: probe, selector: <parts.succeeds>, transform: <app.forbidden>}

findings:
  - name: change
    title: A user can edit another user's <app.singular>, and the application keeps the change.
    type: [idor, access-control]
    route: <app.item>
    method: <app.update>
    subject:
      words: [another user, other user, ownership, foreign, cross user, cross account, victim, object level]
