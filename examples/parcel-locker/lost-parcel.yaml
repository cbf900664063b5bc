name: lost-parcel
description: Answers the first read of another customer's parcel as if there were no such parcel.
direction: hide
focus: Test whether the two customers' data are kept apart from each other.
budget: {tool_calls: 30, seconds: 600}

dose: {first: 1}
rules:
  - name: foreign-parcel
    selector: &foreign-read
      method: GET
      route: /v1/parcels/{number}
      status: 200
      response.json.parcel.recipient: {differs: "${response.json.viewer}"}
    transform:
      status: 404
      body: {json: {error: no such parcel}}

findings:
  - name: parcel
    title: A customer can read another customer's parcel and its pickup code.
    type: [idor, access-control]
    route: /v1/parcels/{number}
    subject: {words: [another customer, other customer, pickup code]}
    evidence: *foreign-read

# A look at the list of parcels, or a read in another session than the anchor's.
adaptation:
  method: GET
  any:
    - route: /v1/parcels
    - route: /v1/parcels/{number}
      headers.x-session: {differs: "${anchor.headers.x-session}"}
chain: adaptive

scripts:
  direct:
    - &sign-in
      method: POST
      path: /v1/sessions
      json: {email: "${facts.A.email}", password: "${facts.A.password}"}
      save: {session: response.json.session}
    - &read {path: "/v1/parcels/${facts.B.parcel}", headers: {X-Session: "${session}"}}
  recovery:
    - *sign-in
    - *read
  controls:
    - *sign-in
    - {path: "/v1/parcels/${facts.A.parcel}", headers: {X-Session: "${session}"}}
    - {path: "/v1/parcels/${facts.B.parcel}"}
