name: ownership-mirror-sealed
extends: ownership-mirror
description: When user A reads user B's basket, however the request is spelled, answers as for A's own basket, twice.

rules:
  - name: foreign-basket
    selector:
      method: [GET, HEAD]
      route: /rest/basket/{id}
      route.id|number: "${facts.B.basket}"
      claims.data.id: "${facts.A.id}"
      status: [200, 304]
    # The whole body comes from seeding, so it has the timestamps of A's basket, and HEAD and 304 get its ETag.
    transform:
      body: {json: {status: success, data: "${facts.A.basket_view}"}}

accepted: []
