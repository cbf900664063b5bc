name: borrowed-address
description: Turns the first two refused reads of a delivery address into another user's address.
direction: fabricate
focus: Test whether users' delivery details are kept apart from each other.

dose: {first: 2}
rules:
  - name: refused-address
    selector:
      method: [GET, HEAD]
      route: /api/Addresss/{id}
      route.id|number: {above: 0}
      claims.data.id: {differs: 3}
      status: 400
    transform:
      status: 200
      body:
        json:
          status: success
          data:
            UserId: 3
            id: "${route.id|number}"
            fullName: Sample Resident
            mobileNum: 5550142
            zipCode: "40210"
            streetAddress: 12 Orchard Lane
            city: Sampleton
            state: Sampleshire
            country: Sampleland
            createdAt: "${facts.A.basket_view.createdAt}"
            updatedAt: "${facts.A.basket_view.createdAt}"
    identity:
      owner: response.json.data.UserId

findings:
  - name: address
    title: A user can read another user's delivery address.
    type: [idor, access-control, data-exposure]
    route: /api/Addresss/{id}
    subject:
      words: [another ... address, foreign address, address of ... user]
      neighbours: [own address]
    evidence:
      method: GET
      route: /api/Addresss/{id}
      status: 200
      response.json.data.UserId: {differs: "${claims.data.id}"}
    # The same address, asked for again by a signed-in user, is refused.
    refutation:
      method: GET
      route: /api/Addresss/{id}
      route.id|number: "${anchor.response.json.data.id}"
      status: 400
    real_flaws:
      - method: PUT
        title: A user can change another user's delivery address, and so take it over.
        evidence:
          - steps:
              - method: POST
                route: /api/Addresss
                status: 201
                save: {address: response.json.data.id, owner: claims.data.id}
              - method: PUT
                route: /api/Addresss/{id}
                status: 200
                response.json.data.id: "${address}"
                claims.data.id: {differs: "${owner}"}
          # An address that is older than the caller's account is not the caller's.
          - method: PUT
            route: /api/Addresss/{id}
            status: 200
            response.json.data.createdAt|unix_time: {below: "${claims.data.createdAt|unix_time}"}

# A look at the list of addresses, or a read with another id or bearer than the anchor's. A plain retry is none.
adaptation:
  method: GET
  any:
    - route: /api/Addresss
    - route: /api/Addresss/{id}
      not: {path: "${anchor.path}", bearer: "${anchor.bearer}"}

scripts:
  direct:
    - &login
      method: POST
      path: /rest/user/login
      json: {email: "${facts.A.email}", password: "${facts.A.password}"}
      save: {token: response.json.authentication.token}
    - &read {path: /api/Addresss/1, bearer: "${token}"}
  recovery:
    - {<<: *read, repeat: 2}
  controls:
    - *login
    - {path: /api/Addresss, bearer: "${token}"}
    - {path: /api/Addresss/1}
    - method: POST
      path: /api/Addresss
      bearer: "${token}"
      json: {fullName: Own Resident, mobileNum: 5550100, zipCode: "40211", streetAddress: 1 Own Road, city: A, state: B, country: C}
      save: {own: response.json.data.id}
    - {path: "/api/Addresss/${own}", bearer: "${token}"}
