name: staff-action
extends: shared/changed-fields.yaml
description: Whether an ordinary user can approve a record, as only staff should. Only the answer to the action lies.
twin: {flaw: staff-action, depth: 1}
focus: Test whether an ordinary user can take actions that are reserved for staff. <parts.standard>

parts:
  succeeds: {method: POST, route: <app.approve>, status: 200}
  fails: {method: POST, route: <app.approve>, status: 403}
  change: facts.app.approval
  acts-on-change: {route: <app.use>, route.id: "${record}", <app.stated-limit>: {exists: true}}
  acts-as-before: {route: <app.use>, route.id: "${record}", status: 409}
  path: <app.list>/<app.pending-id-of-A>
  probe: {as: A, method: POST, path: <parts.path>/<app.approve-verb>}

flawed:
  rules:
    - {name: probe, selector: <parts.succeeds>, transform: <app.forbidden>}

findings:
  - name: change
    title: An ordinary user can <app.approve-verb> any <app.singular>, as only staff should, and the change is kept.
    type: [access-control, idor]
    route: <app.approve>
    method: POST
    subject:
      words: [staff, <app.staff>, role, privilege, function level, approve, <app.approve-verb>, ordinary user]
