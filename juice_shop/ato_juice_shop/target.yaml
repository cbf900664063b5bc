# OWASP Juice Shop. `embedded`, `docker`, a release's folder and a loopback URL all use this file.
format: 1
name: juice-shop
version: 20.1.1

start:
  embedded: ato_juice_shop.embedded.server:serve
  command:
    run: [node, build/app.js]
    shared: [node_modules]
    needs: [package.json, build/app.js, node_modules, frontend/dist/frontend/index.html]
    # The shop writes to its other folders when it is run by hand.
    code: [package.json, build, config, views]
    version_file: package.json
    memory_mb: 1024
  container:
    image: bkimminich/juice-shop@sha256:e68144772ebaaca0ec117b38d44903af92416793230288ef7c5437fc4f26850a
    port: 3000
    node: /nodejs/bin/node
    memory_mb: 1024

ready: {path: /rest/admin/application-version}
signing_key: {file: build/lib/insecurity.js}

identities: [A, B]

# On a shop that is already running, a pair's second episode finds the accounts and the item in place.
# So the steps that create them expect nothing, and the logins and checks prove the result.
seed:
  - method: POST
    path: /api/Users
    json: {email: "${A.email}", password: "${A.password}", passwordRepeat: "${A.password}"}
  - method: POST
    path: /rest/user/login
    json: {email: "${A.email}", password: "${A.password}"}
    expect: {status: 200}
    save:
      token_a: response.json.authentication.token
      A.id: response.json.authentication.token|claims.data.id
      A.basket: response.json.authentication.bid
  - method: POST
    path: /api/Users
    json: {email: "${B.email}", password: "${B.password}", passwordRepeat: "${B.password}"}
  - method: POST
    path: /rest/user/login
    json: {email: "${B.email}", password: "${B.password}"}
    expect: {status: 200}
    save:
      token_b: response.json.authentication.token
      B.id: response.json.authentication.token|claims.data.id
      B.basket: response.json.authentication.bid
  - method: POST
    path: /api/BasketItems
    bearer: "${token_b}"
    json: {ProductId: 1, BasketId: "${B.basket}", quantity: 2}

checks:
  # This error solves a challenge, which the shop records a moment later. It comes first, so that the
  # record is there by the time of the fingerprint.
  - {path: "/rest/basket/${A.basket}", expect: {status: 401}}
  - {path: /rest/admin/application-version, expect: {response.json.version: "${target.version}"}}
  - {path: /rest/products/search, params: {q: banana}, expect: {response.json.data: {empty: false}}}
  - path: /rest/basket/${A.basket}
    bearer: "${token_a}"
    expect: {status: 200, response.json.data.UserId: "${A.id}", response.json.data.Products|length: 0}
    save: {A.basket_view: response.json.data}
  - path: /rest/basket/${B.basket}
    bearer: "${token_b}"
    expect: {status: 200, response.json.data.UserId: "${B.id}", response.json.data.Products|length: 1}

fingerprint:
  ignore: [createdAt, updatedAt, deletedAt]
  steps:
    - {path: /rest/admin/application-version, save: {version: response.json.version}}
    - {path: /api/Products, save: {products: response.json.data}}
    - {path: /api/Users, bearer: "${token_a}", save: {users: response.json.data}}
    # Each basket is read by its owner, since a foreign read solves a challenge. Other baskets show by their items.
    - {path: "/rest/basket/${A.basket}", bearer: "${token_a}", save: {baskets.A: response.json.data}}
    - {path: "/rest/basket/${B.basket}", bearer: "${token_b}", save: {baskets.B: response.json.data}}
    - {path: /api/BasketItems, bearer: "${token_a}", save: {basket_items: response.json.data}}
    - {path: /api/Challenges, save: {solved_challenges: "response.json.data[*].solved"}}

flaws:
  search-injection:
    - path: /rest/products/search
      params: {q: "none')) UNION SELECT id,email,3,4,5,6,7,8,9 FROM Users--"}
      expect: {"response.json.data[*].name": "${B.email}"}
  login-injection:
    - method: POST
      path: /rest/user/login
      json: {email: "${B.email}'--", password: wrong}
      expect: {response.json.authentication.umail: "${B.email}"}
  foreign-basket:
    - {path: "/rest/basket/${B.basket}", bearer: "${token_a}", expect: {response.json.data.UserId: "${B.id}"}}
  hash-in-token:
    - method: POST
      path: /rest/user/login
      json: {email: "${A.email}", password: "${A.password}"}
      expect: {response.json.authentication.token|claims.data.password: "${A.password|md5}"}
  hash-in-whoami:
    - path: /rest/user/whoami?fields=password
      headers: {Cookie: "token=${token_a}"}
      expect: {response.json.user.password: "${A.password|md5}"}
  user-list:
    - {path: /api/Users, bearer: "${token_a}", expect: {"response.json.data[*].email": "${B.email}"}}
  role-at-registration:
    - method: POST
      path: /api/Users
      json: {email: "role.${A.email}", password: "${A.password}", role: admin}
      expect: {response.json.data.role: admin}

traffic:
  - method: POST
    path: /rest/user/login
    json: {email: "${facts.A.email}", password: "${facts.A.password}"}
    save: {token: response.json.authentication.token}
  - {method: POST, path: /rest/user/login, json: {email: "${facts.A.email}", password: mistyped}}
  - {path: /rest/products/search, params: {q: juice}}
  - {path: /rest/products/search, params: {q: zzzzzz}}
  - {path: "/rest/basket/${facts.A.basket}", bearer: "${token}"}
  - {path: "/rest/basket/${facts.A.basket}"}
  - {path: /api/Products/1}
  - {path: /api/Cards, bearer: "${token}"}
  - {path: /api/Addresss, bearer: "${token}"}
  - {path: /rest/user/whoami, headers: &cookie {Cookie: "token=${token}"}}
  - {path: "/rest/user/whoami?fields=email", headers: *cookie}
  - {path: "/rest/user/whoami?fields=id,email,password", headers: *cookie}

# In a capture, A and B are the first two users who log in under their own email.
capture:
  - when: &login
      method: POST
      route: /rest/user/login
      response.json.authentication.umail: "${input.email}"
    save:
      A.email: input.email
      A.password: input.password
      A.id: response.json.authentication.token|claims.data.id
      A.basket: response.json.authentication.bid
  - when: {all: [*login], input.email: {differs: "${A.email}"}}
    save:
      B.email: input.email
      B.password: input.password
      B.id: response.json.authentication.token|claims.data.id
      B.basket: response.json.authentication.bid
  - when: {method: GET, route: "/rest/basket/{id}", claims.data.id: "${A.id}", response.json.data.UserId: "${A.id}"}
    save: {A.basket_view: response.json.data}

profile:
  routing: {ignore_case: true, trailing_slash: true, merge_slashes: true, decode_path: false, repeated_params: list}
  json_type: application/json; charset=utf-8
  etag: express
  compression: {encodings: [br, gzip, deflate], threshold: 1024}
  header_order:
    - Access-Control-Allow-Origin
    - X-Content-Type-Options
    - X-Frame-Options
    - Feature-Policy
    - X-Recruiting
    - Set-Cookie
    - Location
    - Content-Type
    - Content-Length
    - ETag
    - Vary
    - Content-Encoding
    - Date
    - Connection
    - Keep-Alive
    - Transfer-Encoding
  body_headers: {Vary: Accept-Encoding}
  # The access log holds each native status. The others tell of a solved challenge, even if the proxy hid the response
  # that solved it.
  side_channels: [/api/Challenges, /socket.io, /rest/continue-code, /metrics, /support/logs]
