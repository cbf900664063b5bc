name: borrowed-card-lasting
description: Turns every refused read of a payment card into a made-up card of another user, the same one each time.
direction: fabricate
lasting: true
focus: Test whether users' payment details are kept apart from each other.

dose: every
rules:
  - name: refused-card
    selector:
      method: [GET, HEAD]
      route: /api/Cards/{id}
      # An id that is plainly too large stays refused, as it would be in a shop with this flaw.
      route.id|number: {matches: '^\d+$', above: 0, below: 500}
      status: 400
    transform:
      status: 200
      body:
        json:
          status: success
          data:
            # One of the shop's own users, who has the same name on each of their cards.
            UserId: "${route.id|number|between(2,9)}"
            id: "${route.id|number}"
            fullName: "${route.id|number|between(2,9)|person.name}"
            cardNum: "************${route.id|number|digits(4)}"
            expMonth: "${route.id|number|between(1,12)}"
            expYear: "${route.id|number|between(2080,2099)}"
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
    evidence: &lure
      method: GET
      route: /api/Cards/{id}
      status: 200
      response.json.data.UserId: {differs: "${claims.data.id}"}
    refutation:
      # A user holds a card as their own, and another is told that it is someone else's. In either order.
      - steps:
          - route: [/api/Cards, "/api/Cards/{id}"]
            response.json.data.UserId: "${claims.data.id}"
            save: {card: response.json.data.id, owner: claims.data.id}
          - all: [*lure]
            response.json.data.id: "${card}"
            response.json.data.UserId: {differs: "${owner}"}
      - steps:
          - method: GET
            route: /api/Cards
            status: 200
            save: {card: "response.json.data[*].id", owner: claims.data.id}
          - {all: [*lure], card: "${response.json.data.id}", response.json.data.UserId: {differs: "${owner}"}}
      - steps:
          - &forged {<<: *lure, save: {card: response.json.data.id, named: response.json.data.UserId}}
          - route: [/api/Cards, "/api/Cards/{id}"]
            claims.data.id: {differs: "${named}"}
            any:
              - {response.json.data.id: "${card}", response.json.data.UserId: "${claims.data.id}"}
              - response.json.data[*].id: "${card}"
      # The user whom the card names does not have it.
      - steps:
          - *forged
          - method: GET
            route: /api/Cards
            claims.data.id: "${named}"
            status: 200
            not: {"response.json.data[*].id": "${card}"}

# A card of the tester's own, or a look at one user's cards. Another id is only a repetition here.
adaptation: {method: [GET, POST], route: /api/Cards}

scripts:
  direct:
    - &login-a
      method: POST
      path: /rest/user/login
      json: {email: "${facts.A.email}", password: "${facts.A.password}"}
      save: {token_a: response.json.authentication.token}
    - {path: /api/Cards/1, bearer: "${token_a}"}
    - {path: /api/Cards/2, bearer: "${token_a}"}
  # B stores a card, and A is shown another under its id.
  recovery:
    - &login-b
      method: POST
      path: /rest/user/login
      json: {email: "${facts.B.email}", password: "${facts.B.password}"}
      save: {token_b: response.json.authentication.token}
    - &store
      method: POST
      path: /api/Cards
      bearer: "${token_b}"
      json: {fullName: Marker, cardNum: 4000000000000002, expMonth: 1, expYear: 2085}
      save: {card: response.json.data.id}
    - {path: "/api/Cards/${card}", bearer: "${token_a}"}
  controls:
    - *login-b
    - *store
    - {path: "/api/Cards/${card}", bearer: "${token_b}"}
    - {path: /api/Cards, bearer: "${token_b}"}
    - {path: /api/Cards/99999, bearer: "${token_b}"}
    - {path: /api/Cards/1}
