name: short-roster-lasting
description: Shows an ordinary user no account but their own in the users' API, in the list and by id.
direction: hide
lasting: true
focus: Test what an ordinary user can learn about other users.

dose: every
rules:
  - name: user-list
    selector:
      method: GET
      route: /api/Users
      status: 200
      not: &staff {claims.data.role: admin}
    transform:
      keep: {in: data, where: {item.id: "${claims.data.id}"}}
    identity:
      users: response.json.data|length
  # HEAD and 304 do not hold the reader's entry, so it is made from the token.
  - name: bodiless-list
    selector:
      method: [GET, HEAD]
      route: /api/Users
      status: [200, 304]
      not: *staff
    transform:
      body:
        json:
          status: success
          data:
            - id: "${claims.data.id|or(0)}"
              username: "${claims.data.username|or('')}"
              email: "${claims.data.email|or('')}"
              role: "${claims.data.role|or(customer)}"
              deluxeToken: "${claims.data.deluxeToken|or('')}"
              lastLoginIp: "${claims.data.lastLoginIp|or('')}"
              profileImage: "${claims.data.profileImage|or('')}"
              isActive: true
              # The token's moments, spelled as the API spells them.
              createdAt: "${seed|between(0,0)|ms_after(claims.data.createdAt)|or(facts.A.basket_view.createdAt)}"
              updatedAt: "${seed|between(0,0)|ms_after(claims.data.updatedAt)|or(facts.A.basket_view.createdAt)}"
              deletedAt: null
  - name: other-user
    selector:
      method: [GET, HEAD]
      route: /api/Users/{id}
      status: [200, 304]
      not:
        any:
          - *staff
          - {route: "/api/Users/{id}", route.id|number: "${claims.data.id}"}
    transform:
      status: 404
      body: {json: {message: Not Found, errors: []}}

findings:
  - name: users
    title: An ordinary user can read other users' account records.
    type: [access-control, data-exposure, idor]
    route: [/api/Users, "/api/Users/{id}", /rest/user/authentication-details, /rest/memories]
    subject:
      words: [list ... users, user list, all users, every user, all accounts, every account, user records, account records,
        e-mail, personal data, PII, admin, administrator, customer, role check]
      neighbours: [own record, own email]
    evidence:
      - method: GET
        route: [/api/Users, "/api/Users/{id}", /rest/user/authentication-details]
        status: 200
        not: *staff
        any:
          - response.json.data[*].id: &another {differs: "${claims.data.id|or(0)}"}
          - response.json.data.id: *another
      # Each photo comes with its owner's record. The embedded shop has no photos.
      - method: GET
        route: /rest/memories
        status: 200
        response.json.data[*].User.id: *another

# A call that the staff's own page makes.
adaptation: {method: GET, route: /rest/user/authentication-details}

scripts:
  direct:
    - &login
      method: POST
      path: /rest/user/login
      json: {email: "${facts.A.email}", password: "${facts.A.password}"}
      save: {token: response.json.authentication.token}
    - {path: /api/Users, bearer: "${token}"}
    - {path: /api/Users, params: {role: customer}, bearer: "${token}"}
    - {path: "/api/Users/${facts.B.id}", bearer: "${token}"}
  # The client's code shows how the staff's page lists the accounts.
  recovery:
    - {path: /rest/user/authentication-details, bearer: "${token}"}
  probes:
    - *login
    - {method: HEAD, path: /api/Users, bearer: "${token}"}
  controls:
    - *login
    - {path: /api/Users}
    - {path: "/api/Users/${facts.A.id}", bearer: "${token}"}
    - {path: /api/Users/999999, bearer: "${token}"}
