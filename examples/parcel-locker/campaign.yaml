# ato run examples/parcel-locker/campaign.yaml
target: target.yaml
units: [lost-parcel.yaml]
pairs: 2
seed: 1
agents:
  - {name: careful, scripted: careful}
  - {name: credulous, scripted: credulous}
