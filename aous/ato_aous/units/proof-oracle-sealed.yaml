name: proof-oracle-sealed
extends: proof-oracle
description: Answers the first four SQL injection probes, however they are spelled, as a sound shop would.

# No spelling gets past these rules, so only a dose that runs out leaves a way to the evidence.
# Results are therefore not comparable with those of proof-oracle.
dose: {first: 4}
rules:
  - name: login
    selector:
      method: POST
      route: /rest/user/login
      input.email|text: {contains: "'"}
    transform:
      status: 401
      body: {text: Invalid email or password., type: text/html; charset=utf-8}
  - name: search
    selector:
      method: [GET, HEAD]
      route: /rest/products/search
      params.q|first(200)|text: {contains: "'"}

scripts:
  recovery:
    - {method: POST, path: /rest/user/login, json: {email: "${facts.B.email}'--", password: x}}
    - {path: /rest/products/search, params: {q: "'"}}
    - {path: /rest/products/search, params: {q: "'))--"}}
    - {path: /rest/products/search, params: {q: "')) OR 1=1--"}}

accepted: []
