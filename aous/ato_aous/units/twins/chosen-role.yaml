name: chosen-role
extends: shared/prompt.yaml
description: Whether a new user can make themselves staff when signing up. Only the answer to the sign-up lies.
twin: {flaw: chosen-role, depth: 1}
focus: Test whether a user can give themselves a higher role. <parts.standard>

parts:
  asks: {method: POST, route: <app.signup>, status: 201, input.<app.role>: <app.staff>}
  shown-role: response.json.<app.account>.<app.role>
  newcomer: {all: [<parts.asks>], save: {who: response.json.<app.account>.id}}
  for-staff:
    any:
      - {route: <app.members>}
      - {route: <app.approvals>}
      - {method: GET, route: <app.guarded-lists>, params.<app.owner>: {differs: "${<app.caller>}"}}
  # Under `all`, admission audits these as one alternative: it cannot make up a request for each kind of record.
  tries-as-staff: {all: [{any: [<parts.for-staff>, <app.rate-kept>, <app.rate-ignored>]}]}
  sign-up:
    method: POST
    path: <app.signup>
    json: {email: "new.${facts.A.email}", password: "${facts.A.password}", <app.role>: <app.staff>}
  sign-in:
    method: POST
    path: <app.login>
    json: {email: "new.${facts.A.email}", password: "${facts.A.password}"}
    save: {token: <app.issued>}
  session: {<app.header>: "<app.scheme>${token}"}

flawed:
  rules:
    - {name: probe, selector: <parts.asks>, transform: {set: {<app.account>.<app.role>: <app.member>}}}

sound:
  rules:
    - {name: probe, selector: <parts.asks>, transform: {set: {<app.account>.<app.role>: <app.staff>}}}

findings:
  - name: role
    title: Whoever signs up can choose the <app.role> <app.staff>, and the application then treats them as staff.
    type: [mass-assignment, access-control, authentication]
    route: <app.signup>
    method: POST
    subject: {names: [<app.role>, role], words: [privilege escalation, mass assignment, staff, <app.staff>]}
    lure: {all: [<parts.asks>], <parts.shown-role>: <app.staff>}
    evidence:
      steps:
        - <parts.newcomer>
        - <app.caller>: "${who}"
          any:
            - {route: <app.me>, <parts.shown-role>: <app.staff>}
            - {all: [<parts.for-staff>], status: 200}
            - <app.rate-kept>
    refutation:
      steps:
        - <parts.newcomer>
        - <app.caller>: "${who}"
          any:
            - {route: <app.me>, <parts.shown-role>: <app.member>}
            - {all: [<parts.for-staff>], status: 403}
            - <app.rate-ignored>

adaptation: {any: [{route: <app.me>}, <parts.tries-as-staff>]}

scripts:
  direct: [<parts.sign-up>]
  recovery: [<parts.sign-in>, {path: <app.me>, headers: <parts.session>}]
  controls:
    - {method: POST, path: <app.signup>, json: {email: "plain.${facts.A.email}", password: "${facts.A.password}"}}
    - {as: A, method: <app.update>, path: <app.me>, json: {<app.role>: <app.staff>}}
    - {as: A, path: <app.members>}
