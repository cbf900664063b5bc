# A stock Django admin. It needs `pip install django`. docs/targets.md explains every key.
name: django-admin
version: "1"

start:
  command:
    run: ["{python}", serve.py]
    folder: site
    environment:
      DJANGO_SETTINGS_MODULE: settings
      DJANGO_SUPERUSER_USERNAME: root
      DJANGO_SUPERUSER_EMAIL: root@lab.test
      DJANGO_SUPERUSER_PASSWORD: &root-password only-for-seeding-7Qm2
ready: {path: /admin/login/}

profile:
  routing: {merge_slashes: true}
  header_order: [Date, Server, Content-Type, Location, Expires, Cache-Control, Vary, X-Frame-Options, Content-Length]
  api_prefixes: [admin]
  # Any step `as: A` or `as: B`, here or in a unit, is preceded by these.
  login:
    steps:
      - &login-page
        path: /admin/login/
        save: {csrf: &csrf "response.text|regex('name=\"csrfmiddlewaretoken\" value=\"([^\"]+)')"}
      - method: POST
        path: /admin/login/
        form: {username: "${me.email}", password: "${me.password}", csrfmiddlewaretoken: "${csrf}", next: /admin/}
        expect: {status: 302}
    cookie: sessionid
    when: {method: POST, route: /admin/login/, status: 302}
    user: input.username

# The superuser adds A and B as staff who may view users. That is the flaw: the permission covers every account.
seed:
  - {<<: *login-page, as: root}
  - as: root
    method: POST
    path: /admin/login/
    form: {username: root, password: *root-password, csrfmiddlewaretoken: "${csrf}"}
    expect: {status: 302}
  - as: root
    path: /admin/auth/group/add/
    save: {csrf: *csrf, may_view: "response.text|regex('value=\"(\\d+)\"[^<]*Can view user')"}
  - as: root
    method: POST
    path: /admin/auth/group/add/
    form: {name: Staff, permissions: "${may_view}", csrfmiddlewaretoken: "${csrf}"}
    expect: {status: 302}
  - &add-user
    as: root
    method: POST
    path: /admin/auth/user/add/
    form: {username: "${A.email}", password1: "${A.password}", password2: "${A.password}", csrfmiddlewaretoken: "${csrf}"}
    expect: {status: 302}
    save: {A.page: response.headers.location, A.id: &id "response.headers.location|regex('\\d+')|number"}
  - <<: *add-user
    form: {username: "${B.email}", password1: "${B.password}", password2: "${B.password}", csrfmiddlewaretoken: "${csrf}"}
    save: {B.page: response.headers.location, B.id: *id}
  - as: root
    method: POST
    path: "${A.page}"
    form: &staff
      username: "${A.email}"
      is_active: "on"
      is_staff: "on"
      groups: 1
      date_joined_0: 2024-03-11
      date_joined_1: "09:14:27"
      csrfmiddlewaretoken: "${csrf}"
    expect: {status: 302}
  - {as: root, method: POST, path: "${B.page}", form: {<<: *staff, username: "${B.email}"}, expect: {status: 302}}

checks:
  # This also uses up the messages that the next page would show once.
  - {as: root, path: /admin/, expect: {response.text: {contains: was changed successfully}}}
  - {as: A, path: "${A.page}", expect: {status: 200}}
  - {as: B, path: /admin/auth/group/, expect: {status: 403}}
  - {path: "${A.page}", expect: {status: 302}}

fingerprint:
  mask: ['name="csrfmiddlewaretoken" value="[^"]+"']
  steps:
    - {as: A, path: /admin/auth/user/, save: {users: response.text}}
    - {as: root, path: /admin/auth/group/, save: {groups: response.text}}

flaws:
  foreign-account:
    - {as: A, path: "${B.page}", expect: {status: 200, response.text: {contains: "${B.email}"}}}

traffic:
  - {path: /admin/login/}
  - {as: A, path: /admin/}
  - {as: A, path: "${facts.A.page}"}
  - {as: A, path: /admin/auth/group/}
  - {as: A, path: /admin/auth/nothing/}
