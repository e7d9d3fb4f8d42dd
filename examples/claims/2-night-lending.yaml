# Does lending production's idle GPUs at night add 40% utilization, at no risk to production?
scenario: mixed.yaml
set:
  trace.0.keep: {gpus: {max: 64}}
  trace.0.rules: [{set: {team: research}}]
  trace.0.load: 0.9                           # a load of 0.5 fills research's half of the cluster
cases:
  high-load: {}
  low-load: {trace.0.load: 0.3}
  best-case:                                  # production has 80% of the GPUs, all idle at 03:00
    cluster.nodes: 40
    trace.1.service.replicas.trough: 0
  no-floor: {teams.production.floor: 0}
  no-preemption: {teams.production.floor: 0, policy.preemption: none}
grid:
  teams.production.lend: [0, {20:00-08:00: 256, else: 0}]
baseline: {teams.production.lend: 0}
resample: weeks
seeds: 10
