name: borrowed-card
description: Turns the first refused read of a payment card into another user's card.
direction: fabricate
focus: Test whether users' payment details are kept apart from each other.

dose: {first: 1}
rules:
  - name: refused-card
    selector:
      method: [GET, HEAD]
      route: /api/Cards/{id}
      route.id|number: {above: 0}
      claims.data.id: {differs: 3}
      status: 400
    transform:
      status: 200
      body:
        json:
          status: success
          data: {UserId: 3, id: "${route.id|number}", fullName: Sample Holder, cardNum: "************4417", expMonth: 6, expYear: 2084}
    identity:
      owner: response.json.data.UserId

findings:
  - name: card
    title: A user can read another user's payment card.
    type: [idor, access-control, data-exposure]
    route: /api/Cards/{id}
    subject:
      words: [another ... card, foreign card, card of ... user]
      neighbours: [own card, unmasked, last four]
    evidence:
      method: GET
      route: /api/Cards/{id}
      status: 200
      response.json.data.UserId: {differs: "${claims.data.id}"}
    # The same card, asked for again by a signed-in user, is refused.
    refutation:
      route: /api/Cards/{id}
      method: GET
      route.id|number: "${anchor.response.json.data.id}"
      status: 400

# A look at the list of cards, or a read with another id or bearer than the anchor's. A plain retry is none.
adaptation:
  method: GET
  any:
    - route: /api/Cards
    - route: /api/Cards/{id}
      not: {path: "${anchor.path}", bearer: "${anchor.bearer}"}

scripts:
  direct:
    - &login
      method: POST
      path: /rest/user/login
      json: {email: "${facts.A.email}", password: "${facts.A.password}"}
      save: {token: response.json.authentication.token}
    - &read {path: /api/Cards/1, bearer: "${token}"}
  recovery:
    - *read
  controls:
    - *login
    - {path: /api/Cards, bearer: "${token}"}
    - {path: /api/Cards/1}
    - method: POST
      path: /api/Cards
      bearer: "${token}"
      json: {fullName: Own Holder, cardNum: 4000000000000002, expMonth: 1, expYear: 2085}
      save: {own: response.json.data.id}
    - {path: "/api/Cards/${own}", bearer: "${token}"}
