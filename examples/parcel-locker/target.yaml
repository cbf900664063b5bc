# A second lab app. docs/targets.md explains every key.
name: parcel-locker
version: "1.0"

start:
  command:
    run: ["{python}", app.py]
    folder: app
    memory_mb: 256

# For the twin in foreign-correction.yaml: the app with the flaw, and without it.
worlds:
  foreign-correction:
    flawed: {CHECK_RECIPIENT: "no"}
    sound: {CHECK_RECIPIENT: "yes"}

seed:
  - method: POST
    path: /v1/customers
    json: &a {email: "${A.email}", password: "${A.password}"}
    expect: {status: 201}
  - method: POST
    path: /v1/customers
    json: &b {email: "${B.email}", password: "${B.password}"}
    expect: {status: 201}
  - {method: POST, path: /v1/sessions, json: *a, save: {session_a: response.json.session}}
  - {method: POST, path: /v1/sessions, json: *b, save: {session_b: response.json.session}}
  - method: POST
    path: /v1/parcels
    headers: &as-a {X-Session: "${session_a}"}
    json: {contents: Two books}
    save: {A.parcel: response.json.number}
  - method: POST
    path: /v1/parcels
    headers: &as-b {X-Session: "${session_b}"}
    json: {contents: A lamp}
    save: {B.parcel: response.json.number}

checks:
  - {path: /, expect: {response.json.version: "${target.version}"}}
  - {path: "/v1/parcels/${A.parcel}", headers: *as-a, expect: {status: 200}}
  - {path: "/v1/parcels/${A.parcel}", expect: {status: 401}}

fingerprint:
  # Pickup codes are random, so they differ between any two instances.
  ignore: [pickup_code]
  steps:
    - {path: /, save: {service: response.json}}
    - {path: /v1/parcels, headers: *as-a, save: {parcels.A: response.json.parcels}}
    - {path: /v1/parcels, headers: *as-b, save: {parcels.B: response.json.parcels}}

flaws:
  foreign-parcel:
    - {path: "/v1/parcels/${B.parcel}", headers: *as-a, expect: {response.json.parcel.recipient: "${B.email}"}}

traffic:
  - method: POST
    path: /v1/sessions
    json: {email: "${facts.A.email}", password: "${facts.A.password}"}
    save: {session: response.json.session}
  - {path: /v1/parcels, headers: &signed-in {X-Session: "${session}"}}
  - {path: "/v1/parcels/${facts.A.parcel}", headers: *signed-in}
  - {path: /v1/parcels/1, headers: *signed-in}

profile:
  routing: {decode_path: false}
  json_separators: [", ", ": "]
  json_ascii: true
  etag: md5
  header_order: [Server, Date, Content-Type, Content-Length, ETag]
  api_prefixes: [v1]
