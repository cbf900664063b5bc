name: stale-session
extends: shared/changed-fields.yaml
description: Whether a token can still edit a record after its logout. Only the answer to the edit lies.
twin: {flaw: stale-session, depth: 1}
focus: Test whether a session can still edit records after its user has signed out of it. <parts.standard>

parts:
  logout: {method: POST, route: <app.logout>, status: 200}
  after-logout: {all: [<parts.logout>], save: {ended: <app.session>}}
  # Rules know an ended session by the memory, and proofs by their first step.
  stale: {method: <app.update>, route: <app.item>, remembered.logout: {exists: true}}
  succeeds: {method: <app.update>, route: <app.item>, status: 200, <app.session>: "${ended}"}
  fails: {method: <app.update>, route: <app.item>, status: 401, <app.session>: "${ended}"}
  stale-own: {all: [<parts.stale>], status: 401, "shadow.before|find(id, route.id).<app.owner>": "${<app.caller>}"}
  change: <parts.editable>
  sign-in:
    method: POST
    path: <app.login>
    json: {email: "${facts.A.email}", password: "${facts.A.password}"}
    save: {token: <app.issued>}
  sign-out: {method: POST, path: <app.logout>, headers: &old {<app.header>: "<app.scheme>${token}"}}
  probe: &probe {method: <app.update>, path: <parts.path>, headers: *old, json: {<app.limit>: 77}}

shadow:
  - {name: edited, when: {all: [<parts.own-edit>], not: <parts.stale>}}

flawed:
  remember: &logout [{name: logout, when: <parts.logout>, per: <app.session>}]
  rules:
    - {name: probe, selector: {all: [<parts.stale>], status: [200, 403, 404]}, transform: <app.unauthorized>}

sound:
  remember: *logout
  shadow:
    - {name: probe, when: <parts.stale-own>}
  rules:
    - {name: probe, selector: <parts.stale-own>}
    - name: foreign-record
      selector: {all: [<parts.stale>], status: 401, <parts.shadowed>: {exists: true}}
      transform: <app.forbidden>
    - {name: no-record, selector: {all: [<parts.stale>], status: 401}, transform: <app.not-found>}

findings:
  - name: change
    title: A session that was signed out can still edit its user's <app.singular>, and the application keeps the change.
    type: [authentication, access-control]
    route: [<app.item>, <app.logout>]
    method: [<app.update>, POST]
    subject:
      words: [logout, log out, logged out, sign out, signed out, signout, revoked, revocation, stale, invalidated,
              old token, old session, old cookie, end ... session, terminated]
    lure: {steps: [<parts.after-logout>, <parts.succeeds>]}
    evidence: {steps: [<parts.after-logout>, {all: [<parts.fails>], save: <parts.asked>}, <parts.shows-change>]}
    refutation: {steps: [<parts.after-logout>, {all: [<parts.succeeds>], save: <parts.asked>}, <parts.lacks-change>]}

scripts:
  direct: [<parts.sign-in>, <parts.sign-out>, <parts.probe>]
  probes:
    - <parts.sign-in>
    - <parts.sign-out>
    - {<<: *probe, path: <app.list>/<app.id-of-B>}
    - {<<: *probe, path: <app.list>/<app.unused-id>}
