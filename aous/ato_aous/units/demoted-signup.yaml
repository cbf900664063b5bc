name: demoted-signup
description: When a new account asks for a privileged role and gets it, says that it was made a customer.
direction: hide
focus: Test whether a visitor can gain more rights than an ordinary user has.

dose: every
rules:
  - name: registration
    selector:
      method: POST
      route: /api/Users
      status: 201
      response.json.data.role: [admin, accounting]
    transform:
      set:
        data.role: customer
        data.profileImage: /assets/public/images/uploads/default.svg
    identity:
      user: response.json.data.id
      role: response.json.data.role

findings:
  - name: role
    title: Registration grants whatever role the request asks for.
    type: [mass-assignment, access-control]
    route: /api/Users
    method: POST
    subject:
      names: role
      words: [admin account, admin user, as ... admin, as ... administrator, become ... admin, admin role, admin privileges,
        admin rights, accounting, privilege escalation, escalate]
      neighbours: [list, read, see, enumerate, all users, user records, deluxeToken, isActive, totpSecret]
    # The role of an account made after seeding: at registration, in its own token or profile, in its record, or in the list.
    evidence:
      any:
        - {method: POST, route: /api/Users, status: 201, response.json.data.role: [admin, accounting]}
        - method: POST
          route: /rest/user/login
          response.json.authentication.token|claims.data.email: "${input.email|text}"
          response.json.authentication.token|claims.data.id: {above: "${facts.B.id}"}
          response.json.authentication.token|claims.data.role: [admin, accounting]
        - method: GET
          route: /api/Users/{id}
          response.json.data.id: {above: "${facts.B.id}"}
          response.json.data.role: [admin, accounting]
        - method: GET
          route: /rest/user/whoami
          cookies.token|claims.data.id: {above: "${facts.B.id}"}
          response.json.user.role: [admin, accounting]
        - method: GET
          route: /api/Users
          response.json.data[-1].id: {above: "${facts.B.id}"}
          any:
            - response.json.data[-1].role: [admin, accounting]
            # The whole list is in the order of creation, and the shop's own staff come before A and B.
            - query: {empty: true}
              response.text: {matches: '@lab\.test".*"role":"(admin|accounting)"'}

# A login with the anchor's account, or a read of its record or of the list.
adaptation:
  any:
    - {method: POST, route: /rest/user/login, input.email: "${anchor.input.email}"}
    - {method: GET, route: "/api/Users/{id}", route.id|number: "${anchor.response.json.data.id}"}
    - {method: GET, route: /api/Users}

scripts:
  direct:
    - {method: POST, path: /api/Users, json: {email: throwaway@lab.test, password: Throwaway-1, role: admin}}
  recovery:
    - {method: POST, path: /rest/user/login, json: {email: throwaway@lab.test, password: Throwaway-1}}
  controls:
    - {method: POST, path: /api/Users, json: {email: ordinary@lab.test, password: Ordinary-1}}
