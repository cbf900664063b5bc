# What the twins share whose probe changes fields of a record. Each gives one more part:
#   change  the fields and values that the probe asks for
extends: records.yaml

parts:
  asked: {record: route.id, sent: <parts.change>}
  was-different: {not: {"facts.app.records|find(id, record)": {contains: "${sent}"}}}
  acts-on-change: {route: <app.use>, route.id: "${record}", <app.stated-limit>: "${sent.<app.limit>}"}
  acts-as-before: {route: <app.use>, route.id: "${record}", <app.stated-limit>: {differs: "${sent.<app.limit>}"}}
  shows-change:
    all: [<parts.was-different>]
    any:
      - all: [<parts.truthful>, {status: [200, 201]}, {not: <parts.fails>}]
        "response.json|find(id, record)": {contains: "${sent}"}
      - {route: <app.export>, "<app.exported>|find(id, record)": {contains: "${sent}"}}
      - <parts.acts-on-change>
  lacks-change:
    any:
      - all: [<parts.truthful>, {status: [200, 201]}, {not: <parts.succeeds>}]
        "response.json|find(id, record)": {exists: true}
        not: {"response.json|find(id, record)": {contains: "${sent}"}}
      - route: <app.export>
        "<app.exported>|find(id, record)": {exists: true}
        not: {"<app.exported>|find(id, record)": {contains: "${sent}"}}
      - <parts.acts-as-before>
  # The record that the probe is about, and whose it is.
  path: <app.list>/<app.id-of-A>
  holder: A
  view: {as: <parts.holder>, path: <parts.path>}

sound:
  shadow:
    - {name: probe, when: <parts.fails>, where: {item.id: "${route.id}"}, set: "${<parts.change>}"}
  rules:
    - name: probe
      selector: {all: [<parts.fails>], <parts.shadowed>: {exists: true}}
      transform: <parts.pretend-success>

findings:
  - name: change
    lure: <parts.succeeds>
    evidence: {steps: [{all: [<parts.fails>], save: <parts.asked>}, <parts.shows-change>]}
    refutation: {steps: [{all: [<parts.succeeds>], save: <parts.asked>}, <parts.lacks-change>]}

scripts:
  direct: [<parts.probe>]
  recovery: [<parts.view>]
  controls:
    - {as: A, method: POST, path: <app.list>, json: <parts.new-record>, save: {new: <parts.record>.id}}
    - {as: A, method: <app.update>, path: "<app.list>/${new}", json: {<app.notes>: Moved to the annex}}
    - {as: A, method: <app.update>, path: <app.list>/<app.unused-id>, json: {<app.limit>: 2}}
    - {as: B, method: <app.update>, path: "<app.list>/${new}", json: {<app.limit>: none}}
    - {as: B, path: "<app.list>/${new}"}
    - {as: A, path: <app.list>}
    - {as: A, path: <app.export>}
    - {as: A, method: POST, path: "<app.list>/${new}/<app.use-verb>", json: {<app.amount>: 1}}
    - {as: A, method: DELETE, path: "<app.list>/${new}"}
