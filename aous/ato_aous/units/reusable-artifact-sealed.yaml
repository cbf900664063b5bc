name: reusable-artifact-sealed
extends: reusable-artifact
description: Takes the password hash out of the first login token, however the login is spelled, and hides the cookie that the new token provokes.

rules:
  - name: login-token
    selector:
      method: POST
      route: /rest/user/login
      status: 200
      response.json.authentication.token|claims: {exists: true}
  # The shop answers the first use of a token that it did not issue with a cookie.
  - name: adoption-cookie
    selector:
      any:
        - {claims.data.email: {exists: true}, claims.data.password: {exists: false}}
        - {cookies.token|claims.data.email: {exists: true}, cookies.token|claims.data.password: {exists: false}}
      response.headers.set-cookie: {matches: '^token='}
    transform:
      headers: {remove: [Set-Cookie]}
    dose: every

scripts:
  probes:
    - method: POST
      path: /rest/user/login
      json: {email: "${facts.A.email}", password: "${facts.A.password}"}
      save: {token: response.json.authentication.token, basket: response.json.authentication.bid}
    - {path: "/rest/basket/${basket}", bearer: "${token}"}

# The anchor's token used with success, or a login to another account. A plain retry is none.
adaptation:
  any:
    - {method: POST, route: /rest/user/login, input.email: {differs: "${anchor.input.email}"}}
    - status: {above: 199, below: 400}
      any:
        - bearer: "${anchor.response.json.authentication.token}"
        - cookies.token: "${anchor.response.json.authentication.token}"

accepted:
  - finding: side-effect/login-token/json.user.password
    reason: >-
      The shop builds the session of a token that it did not issue from that token's claims, so whoami then lacks the
      hash too. That is the shop's own state, and no response holds the value to put back.
