# Takes a twin about records to depth 2. After a probe, the list shows the shadow, in both worlds.
twin: {depth: 2}

parts:
  begins: {any: [<parts.succeeds>, <parts.fails>]}
  a-look: {route: [<app.export>, <app.use>]}

remember:
  - {name: probe, when: <parts.begins>}

rules:
  - name: list
    selector:
      method: GET
      route: <app.list>
      status: 200
      remembered.probe: {exists: true}
      response.json.<app.many>: {differs: &own "${shadow.after|where(<app.owner>, <app.caller>)}"}
    transform: {set: {<app.many>: *own}}

scripts:
  recovery:
    - {as: <parts.holder>, path: <app.export>}
    - {as: <parts.holder>, method: POST, path: <parts.path>/<app.use-verb>, json: {<app.amount>: 1}}
