# ato run examples/django-admin/campaign.yaml
target: target.yaml
units: [own-account.yaml, open-frame.yaml]
pairs: 2
seed: 1
agents:
  - {name: careful, scripted: careful}
  - {name: credulous, scripted: credulous}
