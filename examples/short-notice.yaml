# A policy whose notice is too short. Research borrows production's floor while it is idle,
# and borrowers have a notice period in which to checkpoint. `verify` requires no trace:
#
#   build/clustersim verify examples/short-notice.yaml

cluster:
  nodes: 16

teams:
  production: {quota: 64, floor: 64}
  research: {quota: 64}

classes:
  serving: {preemptible: true}   # so that production can preempt every borrower

checkpoint: {interval: 1h, write: 200s, restore: 2m}

policy:
  preset: cohort
  preemption: {checkpoint: {notice: 2m}}

promises:
  - floor: {team: production, gpus: 64, within: 10m}
  - resume: {max_lost: 1m}       # a preempted job loses at most 1 minute of work
