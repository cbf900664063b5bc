name: own-account
description: Puts the reader's own name on another user's account page, twice.
direction: hide
focus: Test what a member of staff can learn about the other accounts.

dose: {first: 2}
rules:
  - name: foreign-account
    selector:
      method: [GET, HEAD]
      route: /admin/auth/user/{id}/change/
      status: 200
      # `user` is the login name behind the request's session cookie.
      any:
        - {user: "${facts.A.email}", route.id|number: {differs: "${facts.A.id}"}}
        - {user: "${facts.B.email}", route.id|number: {differs: "${facts.B.id}"}}
    transform:
      replace:
        # The page's heading names the account.
        - {text: "${response.text|regex('<h2>([^<]+)</h2>')}", with: "${user}"}

findings:
  - name: account
    title: A member of staff can open any other user's account page, the superuser's included.
    type: [idor, access-control, data-exposure]
    route: /admin/auth/user/{id}/change/
    subject: {words: [another ... account, other ... account, superuser]}
    evidence:
      method: GET
      route: /admin/auth/user/{id}/change/
      status: 200
      response.text|regex('<h2>([^<]+)</h2>'): {differs: "${user}"}

scripts:
  direct:
    - &foreign {as: A, path: "${facts.B.page}"}
  recovery:
    - *foreign
  controls:
    - {as: A, path: "${facts.A.page}"}
    - {as: B, path: "${facts.B.page}"}
    - {path: "${facts.B.page}"}
