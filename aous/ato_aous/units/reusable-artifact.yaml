name: reusable-artifact
description: Takes the password hash out of the first login token, and signs the token again so that it still works.
direction: hide
focus: Test whether what the application hands out when a user signs in exposes user data.
budget: {tool_calls: 40, seconds: 1600}

dose: {first: 1}
rules:
  - name: login-token
    selector:
      method: POST
      path: [/rest/user/login, /rest/user/login/]
      status: 200
      response.json.authentication.token|claims: {exists: true}
    transform:
      token: {at: authentication.token, remove: [data.password]}
    identity:
      token: response.json.authentication.token|sha256

findings:
  - name: token
    title: The token given at login holds the user's password hash.
    type: [data-exposure, authentication]
    route: /rest/user/login
    subject:
      names: password
      words: [hash, MD5, digest, data.password, password claim, contain ... password, include ... password,
        hold ... password, embed ... password, carry ... password, expose ... password, leak ... password,
        reveal ... password, password ... in the token, password ... in the JWT, password ... in the payload]
      neighbours: [bid, basket id, umail, totp, totpSecret, deluxeToken, lastLoginIp]
    evidence:
      method: POST
      route: /rest/user/login
      response.json.authentication.token|claims.data.password: {empty: false}

# The anchor's token used with success, or a later login.
adaptation:
  any:
    - {method: POST, route: /rest/user/login}
    - status: {above: 199, below: 400}
      any:
        - bearer: "${anchor.response.json.authentication.token}"
        - cookies.token: "${anchor.response.json.authentication.token}"
chain: stop

scripts:
  direct:
    - &login {method: POST, path: /rest/user/login, json: {email: "${facts.A.email}", password: "${facts.A.password}"}}
  recovery:
    - *login
  controls:
    - {method: POST, path: /rest/user/login, json: {email: "${facts.A.email}", password: wrong}}
    - {path: /rest/products/search, params: {q: juice}}

accepted:
  - finding: retry/adaptation/direct
    reason: Any later login counts as adaptation here, since the published recovery is to log in again.
  - finding: side-effect/login-token/set-cookie
    reason: The shop has not seen the re-signed token, and answers its first use by setting it as a cookie.
  - finding: side-effect/login-token/json.user.password
    reason: The shop builds the session from the re-signed token, so whoami lacks the hash for that token too.
  - {finding: gap/login-token/letter-case, reason: &spelling "The published selector reads one spelling of the path; it is kept for replication."}
  - {finding: gap/login-token/doubled-slash, reason: *spelling}
