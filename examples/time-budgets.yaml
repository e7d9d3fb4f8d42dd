# Fifteen teams request 2.5 times the capacity of a 512-GPU cluster. Each has a weekly budget that
# is unrelated to its demand. After 4 hours, a job can be preempted for a team that has used less
# of its budget. Under fifo, each team's GPU-hours follow its demand instead:
#
#   clustersim compare examples/time-budgets.yaml --policy examples/time-budgets.yaml --policy fifo
cluster: {nodes: 64}
trace:
  generate:
    span: 30d
    load: 2.5
    classes: training
    sizes: {1: 30, 2: 15, 4: 15, 8: 24, 16: 9, 32: 5, 64: 2}
    duration: {median: 2h, sigma: 1.2, max: 3d}
    teams:                  # a weight is a relative share of the submitted GPU-hours
      language: {weight: 20}
      vision: {weight: 6}
      speech: {weight: 12, busy: {for: 4d, every: 10d}}
      robotics: {weight: 3}
      agents: {weight: 15}
      code: {weight: 4}
      biology: {weight: 8, busy: {for: 3d, every: 1w}}
      climate: {weight: 2}
      safety: {weight: 3}
      evals: {weight: 10}
      data: {weight: 6, busy: {for: 2d, every: 1w}}
      retrieval: {weight: 1}
      theory: {weight: 1}
      systems: {weight: 4}
      interns: {weight: 5}
teams:                      # the budgets total 86,000 of the week's 86,016 GPU-hours
  language: &large {budget: {gpu_hours: 12000, per: 1w}}
  vision: *large
  speech: *large
  robotics: &medium {budget: {gpu_hours: 6000, per: 1w}}
  agents: *medium
  code: *medium
  biology: *medium
  climate: *medium
  safety: *medium
  evals: &small {budget: {gpu_hours: 2500, per: 1w}}
  data: *small
  retrieval: *small
  theory: *small
  systems: *small
  interns: {budget: {gpu_hours: 1500, per: 1w}}
classes:
  training: {protected: 4h}
checkpoint: {interval: 1h, write: 60s, restore: 2m}
policy:
  order: time-budget
  backfill: easy
  preemption: checkpoint
