name: chosen-role-deep
extends: chosen-role
description: Whether a new user can make themselves staff when signing up. Their own profile agrees with the lie.
twin: {depth: 2}

parts:
  own-profile: {route: <app.me>, status: 200, remembered.newcomer: {exists: true}}

remember:
  - {name: newcomer, when: <parts.asks>, per: response.json.<app.account>.id, recall: <app.caller>}

flawed:
  rules:
    - {name: profile, selector: <parts.own-profile>, transform: {set: {<app.account>.<app.role>: <app.member>}}}

sound:
  rules:
    - {name: profile, selector: <parts.own-profile>, transform: {set: {<app.account>.<app.role>: <app.staff>}}}

adaptation: <parts.tries-as-staff>

scripts:
  direct: [<parts.sign-up>, <parts.sign-in>, {path: <app.me>, headers: <parts.session>}]
  recovery: [{path: <app.members>, headers: <parts.session>}]
