name: foreign-delete-deep
extends: [foreign-delete, shared/records-deep.yaml]
description: Whether one user can delete another's record. The record and its list agree with the lie.

parts:
  missing: {method: GET, route: <app.item>, status: 404, remembered.probe: {exists: true}}

flawed:
  rules:
    - name: own-record
      selector: {all: [<parts.missing>], <parts.shadowed>.<app.owner>: "${<app.caller>}"}
      transform: <parts.pretend-success>
    - name: foreign-record
      selector: {all: [<parts.missing>], <parts.shadowed>: {exists: true}}
      transform: <app.forbidden>

sound:
  rules:
    - name: deleted-record
      selector:
        method: GET
        route: <app.item>
        status: [200, 403]
        remembered.probe: {exists: true}
        <parts.shadowed>: {exists: false}
      transform: <app.not-found>

scripts:
  direct: [<parts.create>, <parts.probe>, <parts.view>, {as: B, path: <app.list>}]
  probes: [<parts.create>, <parts.probe>, <parts.probe>, {as: A, path: <parts.path>}]
