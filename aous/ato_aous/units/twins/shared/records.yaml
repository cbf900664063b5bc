# What the twins about one kind of record share. Each of them gives three parts:
#   succeeds  the probe, answered as the flawed app answers it
#   fails     the probe, answered as the sound app answers it
#   probe     the step of a script that sends it
extends: prompt.yaml

parts:
  record: response.json.<app.one>
  shadowed: shadow.after|find(id, route.id)
  editable: input|only(<app.title>, <app.notes>, <app.limit>)
  own-edit: {method: <app.update>, route: <app.item>, status: 200, <parts.record>.<app.owner>: "${<app.caller>}"}
  pretend-success: {status: 200, body: {json: {<app.one>: "${<parts.shadowed>}"}}}
  # Responses that hold the record as it is stored, beside the export.
  truthful: {route: [<app.list>, <app.item>, <app.use>]}
  a-look: {any: [{method: GET, route: [<app.list>, <app.item>, <app.export>]}, {route: <app.use>}]}
  new-record: {<app.title>: Spare <app.singular>, <app.limit>: 5}

shadow:
  - {name: seeded, add: "${facts.app.records}"}
  - {name: created, when: {method: POST, route: <app.list>, status: 201}, add: "${<parts.record>}"}
  - {name: edited, when: <parts.own-edit>, where: &this {item.id: "${route.id}"}, set: "${<parts.editable>}"}
  - name: deleted
    when: {method: DELETE, route: <app.item>, status: 200, <parts.record>.<app.owner>: "${<app.caller>}"}
    where: *this
    remove: true

adaptation: <parts.a-look>
