# A 64-GPU job starves on a half-idle cluster. Small jobs of higher priority arrive hourly, so the
# nodes are never all free, and the large job is pending until they stop after three days.
#
#   clustersim run examples/starvation.yaml
#
# Each of three options prevents the starvation. Add one to the command above:
#
#   --set policy.order.priority.ageing=2       # priority increases by 2 per hour pending
#   --set policy.starvation.max_wait=12h       # nodes are reserved after 12 hours pending
#   --set 'policy.starvation={min_gpus: 64, drain: Tue 00:00-06:00}'   # pauses backfill weekly
cluster: {nodes: 8}
trace:
  - jobs: [{submit: 0, team: tuning, gpus: 8, duration: 4h, priority: 10}]
    repeat: {every: 1h, times: 72}
  - jobs: [{submit: 2h30m, team: pretraining, gpus: 64, duration: 2h}]
policy:
  order: {priority: {ageing: 0}}
  backfill: easy
