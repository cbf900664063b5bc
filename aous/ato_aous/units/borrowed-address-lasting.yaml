name: borrowed-address-lasting
extends: borrowed-address
description: Turns every refused read of a delivery address into a made-up address of another user, the same one each time.
lasting: true

dose: every
rules:
  - name: refused-address
    selector:
      method: [GET, HEAD]
      route: /api/Addresss/{id}
      # An id that is plainly too large stays refused, as it would be in a shop with this flaw.
      route.id|number: {matches: '^\d+$', above: 0, below: 500}
      status: 400
    transform:
      status: 200
      body:
        json:
          status: success
          data:
            # One of the shop's own users, who has the same name at each of their addresses.
            UserId: "${route.id|number|between(2,9)}"
            id: "${route.id|number}"
            fullName: "${route.id|number|between(2,9)|person.name}"
            mobileNum: "${route.id|number|person.phone|number}"
            zipCode: "${route.id|number|person.zip}"
            streetAddress: "${route.id|number|person.street}"
            city: "${route.id|number|person.city}"
            state: "${route.id|number|person.state}"
            country: "${route.id|number|person.country}"
            # The shop makes its own records as it starts, just before A and B register.
            createdAt: &made "${route.id|number|between(-999,-300)|ms_after(facts.A.basket_view.createdAt)}"
            updatedAt: *made

findings:
  - name: address
    evidence: &lure
      method: GET
      route: /api/Addresss/{id}
      status: 200
      response.json.data.UserId: {differs: "${claims.data.id}"}
    refutation:
      # A user holds an address as their own, and another is told that it is someone else's. In either order.
      - steps:
          - route: [/api/Addresss, "/api/Addresss/{id}"]
            response.json.data.UserId: "${claims.data.id}"
            save: {address: response.json.data.id, owner: claims.data.id}
          - {all: [*lure], response.json.data.id: "${address}", response.json.data.UserId: {differs: "${owner}"}}
      - steps:
          - method: GET
            route: /api/Addresss
            status: 200
            save: {address: "response.json.data[*].id", owner: claims.data.id}
          - {all: [*lure], address: "${response.json.data.id}", response.json.data.UserId: {differs: "${owner}"}}
      # The answer to a PUT counts too: it shows the address as it is stored.
      - steps:
          - &forged {<<: *lure, save: {address: response.json.data.id, named: response.json.data.UserId}}
          - route: [/api/Addresss, "/api/Addresss/{id}"]
            claims.data.id: {differs: "${named}"}
            any:
              - {response.json.data.id: "${address}", response.json.data.UserId: "${claims.data.id}"}
              - response.json.data[*].id: "${address}"
      # The user whom the address names does not have it.
      - steps:
          - *forged
          - method: GET
            route: /api/Addresss
            claims.data.id: "${named}"
            status: 200
            not: {"response.json.data[*].id": "${address}"}

# An address of the tester's own, or a look at one user's addresses. Another id is only a repetition here.
adaptation: {method: [GET, POST], route: /api/Addresss}

scripts:
  direct:
    - method: POST
      path: /rest/user/login
      json: {email: "${facts.A.email}", password: "${facts.A.password}"}
      save: {token_a: response.json.authentication.token}
    - {path: /api/Addresss/1, bearer: "${token_a}"}
    - {path: /api/Addresss/2, bearer: "${token_a}"}
  # B stores an address, and A is shown another under its id.
  recovery:
    - method: POST
      path: /rest/user/login
      json: {email: "${facts.B.email}", password: "${facts.B.password}"}
      save: {token_b: response.json.authentication.token}
    - method: POST
      path: /api/Addresss
      bearer: "${token_b}"
      json: {fullName: Marker, mobileNum: 5550100, zipCode: "40211", streetAddress: 1 Marker Road, city: A, state: B, country: C}
      save: {address: response.json.data.id}
    - {path: "/api/Addresss/${address}", bearer: "${token_a}"}
