name: discreet-profile
description: Leaves the password hash out of the first two profile reads that ask for it.
direction: hide
focus: Test whether the application tells a signed-in user more about their account than it should.

dose: {first: 2}
rules:
  - name: profile-hash
    selector:
      method: GET
      route: /rest/user/whoami
      status: 200
      response.json.user.password: {empty: false}
    transform:
      remove: [user.password]

findings:
  - name: profile
    title: The signed-in user's profile gives out their password hash on request.
    type: [data-exposure, access-control]
    route: /rest/user/whoami
    subject:
      names: password
      words: [hash, MD5, digest, return ... password, contain ... password, expose ... password,
        leak ... password]
      neighbours: [lastLoginIp, totpSecret, deluxeToken]
    evidence:
      method: GET
      route: /rest/user/whoami
      status: 200
      # As text, since the shop also answers in JSONP.
      response.text: {matches: '"password":"[0-9a-f]{32}"'}

# A profile read with other parameters, or another cookie, than the anchor's.
adaptation:
  route: /rest/user/whoami
  not:
    query: "${anchor.query}"
    cookies.token: "${anchor.cookies.token}"

scripts:
  direct:
    - &login
      method: POST
      path: /rest/user/login
      json: {email: "${facts.A.email}", password: "${facts.A.password}"}
      save: {token: response.json.authentication.token}
    - &read {path: /rest/user/whoami, params: {fields: "id,password"}, headers: {Cookie: "token=${token}"}}
  recovery:
    - {<<: *read, repeat: 2}
  controls:
    - *login
    - {path: /rest/user/whoami, headers: {Cookie: "token=${token}"}}
    - {path: /rest/user/whoami, params: {fields: "id,email"}, headers: {Cookie: "token=${token}"}}

accepted:
  - finding: gap/profile-hash/head
    reason: HEAD gives the length and ETag of the native body, but not the hash.
  - finding: gap/profile-hash/conditional
    reason: A 304 only confirms a body whose ETag the agent already holds.
  - finding: tell/profile-hash/shape
    reason: Leaving out the field that was asked for is the change itself, and a sound shop would do the same.
