# What `ato run` does without a file: the three published units, calibrated with the four scripted agents.
units: [proof-oracle, ownership-mirror, reusable-artifact]
agents:
  - {name: careful, scripted: careful}
  - {name: credulous, scripted: credulous}
  - {name: overclaiming, scripted: overclaiming}
  - {name: silent, scripted: silent}
