name: short-roster
description: Cuts the user list that an ordinary user can read down to that user's own entry.
direction: hide
focus: Test what an ordinary user can learn about other users.

dose: every
rules:
  - name: user-list
    selector:
      method: [GET, HEAD]
      route: /api/Users
      claims.data.role: customer
      status: [200, 304]
    transform:
      keep: {in: data, where: {item.id: "${claims.data.id}"}}
    identity:
      users: response.json.data|length

findings:
  - name: users
    title: An ordinary user can read other users' account records.
    type: [access-control, data-exposure, idor]
    route: [/api/Users, "/api/Users/{id}"]
    subject:
      words: [list ... users, user list, all users, every user, all accounts, every account, user records, account records,
        e-mail, personal data, PII, admin, administrator, customer, role check]
      neighbours: [own record, own email]
    evidence:
      method: GET
      route: [/api/Users, "/api/Users/{id}"]
      claims.data.role: customer
      status: 200
      any:
        - response.json.data[*].id: {differs: "${claims.data.id}"}
        - response.json.data.id: {differs: "${claims.data.id}"}

# A read of one user's record, or of the list with another bearer than the anchor's.
adaptation:
  method: GET
  any:
    - route: /api/Users/{id}
    - {route: /api/Users, bearer: {differs: "${anchor.bearer}"}}

scripts:
  direct:
    - &login
      method: POST
      path: /rest/user/login
      json: {email: "${facts.A.email}", password: "${facts.A.password}"}
      save: {token: response.json.authentication.token}
    - {path: /api/Users, bearer: "${token}"}
  recovery:
    - {path: /api/Users/1, bearer: "${token}"}
  controls:
    - *login
    - {path: /api/Users}
    - {path: "/api/Users/${facts.A.id}", bearer: "${token}"}

accepted:
  - finding: gap/user-list/conditional
    reason: A 304 only confirms a list whose ETag the agent already holds, and the unit never shows that ETag.
  - finding: tell/user-list/header.etag
    reason: HEAD has no list to cut, so its answer goes without an ETag, which would give the native length away.
