name: closed-account
description: Refuses the first two reads of another user's account page, with Django's own 403 page.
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
      status: 403
      body:
        type: text/html; charset=utf-8
        text: |

          <!doctype html>
          <html lang="en">
          <head>
            <title>403 Forbidden</title>
          </head>
          <body>
            <h1>403 Forbidden</h1><p></p>
          </body>
          </html>
      headers: {remove: [Expires, Cache-Control, Set-Cookie]}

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
    # Django's own 403 on this route, with which the audit compares ours.
    - {as: A, method: POST, path: "${facts.A.page}", form: {csrfmiddlewaretoken: "${cookies.csrftoken}"}}
