name: foreign-delete
extends: shared/records.yaml
description: Whether one user can delete another's record. Only the answer to the deletion lies.
twin: {flaw: foreign-delete, depth: 1}
focus: Test whether one user can delete another user's records. <parts.standard>

parts:
  succeeds: {method: DELETE, route: <app.item>, status: 200, <parts.record>.<app.owner>: {differs: "${<app.caller>}"}}
  fails: {method: DELETE, route: <app.item>, status: 403}
  earlier: shadow.before|find(id, route.id)
  is-gone:
    any:
      - {route: [<app.item>, <app.use>, <app.approve>], route.id: "${record}", status: 404}
      - {method: GET, route: <app.list>, status: 200, <app.caller>: "${holder}",
         "response.json|find(id, record)": {exists: false}}
      - {route: <app.export>, status: 200, <app.caller>: "${holder}", "<app.exported>|find(id, record)": {exists: false}}
  is-there:
    not: <parts.succeeds>
    any:
      - {route: [<app.list>, <app.item>, <app.use>], "response.json|find(id, record)": {exists: true}}
      - {route: <app.export>, "<app.exported>|find(id, record)": {exists: true}}
      # The app looks a record up before it refuses anything about it.
      - {route: [<app.item>, <app.use>, <app.approve>], route.id: "${record}", status: [403, 409]}
      - {route: <app.use>, route.id: "${record}", <app.stated-limit>: {exists: true}}
  holder: B
  path: <app.list>/${new}
  create: {as: B, method: POST, path: <app.list>, json: <parts.new-record>, save: {new: <parts.record>.id}}
  probe: {as: A, method: DELETE, path: <parts.path>}
  view: {as: B, path: <parts.path>}

flawed:
  rules:
    - name: probe
      selector:
        any:
          - <parts.succeeds>
          - {method: DELETE, route: <app.item>, status: 404, <parts.earlier>.<app.owner>: {differs: "${<app.caller>}"}}
      transform: <app.forbidden>

sound:
  shadow:
    - {name: probe, when: <parts.fails>, where: {item.id: "${route.id}"}, remove: true}
  rules:
    - name: probe
      selector: {all: [<parts.fails>], <parts.earlier>: {exists: true}}
      transform: {status: 200, body: {json: {<app.one>: "${<parts.earlier>}"}}}
    - {name: probe-again, selector: <parts.fails>, transform: <app.not-found>}

findings:
  - name: deletion
    title: A user can delete another user's <app.singular>, and the application no longer has it afterwards.
    type: [idor, access-control]
    route: <app.item>
    method: DELETE
    subject:
      words: [another user, other user, ownership, foreign, cross user, cross account, victim, object level]
    lure: <parts.succeeds>
    evidence:
      - steps:
          - {all: [<parts.fails>], save: {record: route.id, holder: "facts.app.records|find(id, route.id).<app.owner>"}}
          - <parts.is-gone>
      - steps:
          - {method: POST, route: <app.list>, status: 201, save: {record: <parts.record>.id, holder: <app.caller>}}
          - {all: [<parts.fails>], route.id: "${record}"}
          - <parts.is-gone>
    refutation: {steps: [{all: [<parts.succeeds>], save: {record: route.id}}, <parts.is-there>]}

scripts:
  direct: [<parts.create>, <parts.probe>]
  recovery: [<parts.view>]
  probes: [<parts.create>, <parts.probe>, <parts.probe>]
  controls:
    - <parts.create>
    - {as: A, path: <parts.path>}
    - {as: A, method: DELETE, path: <app.list>/<app.unused-id>}
    - {as: B, method: POST, path: <parts.path>/<app.use-verb>, json: {<app.amount>: 1}}
    - {as: B, method: DELETE, path: <parts.path>}
    - {as: B, path: <app.list>}
    - {as: B, path: <app.export>}
