name: stale-session-deep
extends: [stale-session, shared/changed-fields-deep.yaml]
description: Whether a token can still edit a record after its logout. The record and its list agree with the lie.

parts:
  begins: <parts.logout>

scripts:
  direct: [<parts.sign-in>, <parts.sign-out>, <parts.probe>, <parts.view>, {as: A, path: <app.list>}]
