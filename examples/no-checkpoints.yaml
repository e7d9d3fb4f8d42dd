# Preemption without checkpoints. Production uses the cluster for two hours each morning, so a
# 30-hour job restarts from zero every day. The cluster is always busy, but most work is lost.
#
#   clustersim run examples/no-checkpoints.yaml
#
# Periodic checkpoints bound the lost work, and a checkpoint on preemption eliminates it:
#
#   clustersim run examples/no-checkpoints.yaml --set 'checkpoint={interval: 3h}'
#   clustersim run examples/no-checkpoints.yaml --set 'checkpoint={interval: 3h}' \
#       --set policy.preemption=checkpoint
cluster: {nodes: 4}
teams:
  production: {quota: 32}
  research: {quota: 0}
checkpoint: none
trace:
  - jobs: [{submit: 0, team: research, gpus: 32, duration: 30h}]
  - jobs: [{submit: 8h, team: production, gpus: 32, duration: 2h}]
    repeat: {every: 1d, times: 7}
policy: {admission: cohort, preemption: requeue}
measure: {to: end}
