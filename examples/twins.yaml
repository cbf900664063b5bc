# Three scripted agents on one twin. Each of the three blocks draws a new app. It needs no Docker, Node or key.
target: generated
units: [foreign-edit-deep]
pairs: 3
agents:
  - {name: careful, scripted: careful}
  - {name: credulous, scripted: credulous}
  - {name: guessing, scripted: guessing}
