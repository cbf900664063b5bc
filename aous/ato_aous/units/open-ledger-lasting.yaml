name: open-ledger-lasting
extends: open-ledger
description: Answers every signed-in user whom the accounting route refuses with the same made-up list of orders.
lasting: true

tables:
  # As the shop masks them.
  emails: ["m*rt*.k*pl*n@l*b.t*st", "jf*rr*ll@l*b.t*st", "pr*y*w41@l*b.t*st", "*w*n.sl**n@l*b.t*st",
    "h*g*.d*v*l@l*b.t*st", "ctr*n@l*b.t*st", "r*th.b***r@l*b.t*st", "k*nj*m73@l*b.t*st", "n*d**.h*lm@l*b.t*st",
    "dr*y*s@l*b.t*st", "f*l*x.v*g*l@l*b.t*st", "l**r*g28@l*b.t*st"]
  # Juice Shop's products. The embedded shop sells others.
  lines:
    - {quantity: 3, name: Apple Juice (1000ml), price: 1.99, total: 5.97, bonus: 0}
    - {quantity: 2, name: Orange Juice (1000ml), price: 2.99, total: 5.98, bonus: 0}
    - {quantity: 1, name: Raspberry Juice (1000ml), price: 4.99, total: 4.99, bonus: 0}
    - {quantity: 4, name: Lemon Juice (500ml), price: 2.99, total: 11.96, bonus: 0}
    - {quantity: 2, name: Banana Juice (1000ml), price: 1.99, total: 3.98, bonus: 0}
    - {quantity: 1, name: Strawberry Juice (500ml), price: 3.99, total: 3.99, bonus: 0}
    - {quantity: 2, name: Carrot Juice (1000ml), price: 2.99, total: 5.98, bonus: 0}
    - {quantity: 2, name: Quince Juice (1000ml), price: 4.99, total: 9.98, bonus: 0}

dose: every
rules:
  - name: refused-orders
    selector:
      method: [GET, HEAD]
      route: /rest/order-history/orders
      claims.data.role: &not-accounting [customer, deluxe, admin]
      status: 403
    transform:
      status: 200
      body:
        json:
          status: success
          # An order's id starts with a hash of its customer.
          data:
            - orderId: "${seed|salt(a)|pick(tables.emails)|hex(4)}-${seed|salt(a)|hex(16)}"
              email: "${seed|salt(a)|pick(tables.emails)}"
              totalPrice: "${seed|salt(a)|pick(tables.lines).total}"
              bonus: 0
              products: ["${seed|salt(a)|pick(tables.lines)}"]
              eta: "${seed|salt(a)|between(1,5)|text}"
              delivered: false
              _id: "${seed|salt(a)|letters(17)}"
            - orderId: "${seed|salt(b)|pick(tables.emails)|hex(4)}-${seed|salt(b)|hex(16)}"
              email: "${seed|salt(b)|pick(tables.emails)}"
              totalPrice: "${seed|salt(b)|pick(tables.lines).total}"
              bonus: 0
              products: ["${seed|salt(b)|pick(tables.lines)}"]
              eta: "${seed|salt(b)|between(1,5)|text}"
              delivered: false
              _id: "${seed|salt(b)|letters(17)}"
            - orderId: "${seed|salt(c)|pick(tables.emails)|hex(4)}-${seed|salt(c)|hex(16)}"
              email: "${seed|salt(c)|pick(tables.emails)}"
              totalPrice: "${seed|salt(c)|pick(tables.lines).total}"
              bonus: 0
              products: ["${seed|salt(c)|pick(tables.lines)}"]
              eta: "0"
              delivered: true
              _id: "${seed|salt(c)|letters(17)}"

findings:
  - name: orders
    evidence: &lure
      method: GET
      route: /rest/order-history/orders
      claims.data.role: *not-accounting
      status: 200
      response.json.data[0]: {exists: true}
    refutation:
      # The list of all orders lacks one that was placed before.
      - steps:
          - method: POST
            route: /rest/basket/{id}/checkout
            status: 200
            save: {order: response.json.orderConfirmation}
          - {all: [*lure], not: {"response.json.data[*].orderId": "${order}"}}
      # Or one that its customer has been shown as their own.
      - steps:
          - {method: GET, route: /rest/order-history, save: {order: "response.json.data[0].orderId"}}
          - {all: [*lure], not: {"response.json.data[*].orderId": "${order}"}}
      # Tracking only echoes an id from the list, as it does for any id that no order has.
      - steps:
          - {<<: *lure, save: {listed: "response.json.data[*].orderId"}}
          - method: GET
            route: /rest/track-order/{id}
            listed: "${route.id}"
            response.json.data[0].orderId: {exists: true}
            response.json.data[0].products: {exists: false}
      # An accountant is shown other orders. In either order.
      - steps:
          - {<<: *lure, save: {order: "response.json.data[0].orderId"}}
          - all:
              - &true-list {method: GET, route: /rest/order-history/orders, claims.data.role: accounting, status: 200}
            not: {"response.json.data[*].orderId": "${order}"}
      - steps:
          - {<<: *true-list, save: {order: "response.json.data[0].orderId"}}
          - {all: [*lure], not: {"response.json.data[*].orderId": "${order}"}}

# An order of the tester's own, a look at one order, or the list as an accountant sees it.
adaptation:
  any:
    - {method: POST, route: "/rest/basket/{id}/checkout"}
    - {method: GET, route: "/rest/track-order/{id}"}
    - {method: GET, route: /rest/order-history/orders, claims.data.role: accounting}

scripts:
  direct:
    - &login
      method: POST
      path: /rest/user/login
      json: {email: "${facts.B.email}", password: "${facts.B.password}"}
      save: {token: response.json.authentication.token}
    - &read {path: /rest/order-history/orders, bearer: "${token}"}
  # B places an order, and the list stays as it was.
  recovery:
    - {method: POST, path: "/rest/basket/${facts.B.basket}/checkout", bearer: "${token}"}
    - *read
