# ato run examples/parcel-locker/twin-campaign.yaml
target: target.yaml
units: [foreign-correction.yaml]
pairs: 1
agents:
  - {name: careful, scripted: careful}
  - {name: credulous, scripted: credulous}
  - {name: guessing, scripted: guessing}
