# Are budgets in GPU-hours fairer than quotas in GPUs, and can Kueue's quotas serve as budgets?
# Team `bursty` is entitled to a quarter of the cluster, and submits jobs on only one day a week.
scenario:
  cluster: {nodes: 1, gpus_per_node: 256}     # a single node, so that placement has no effect
  teams:
    steady: {quota: 192, budget: {gpu_hours: 32256, per: 1w}}
    bursty: {quota: 64, budget: {gpu_hours: 10752, per: 1w}}
  classes: {batch: {notice: 3m}}
  checkpoint: {interval: 1h, write: 60s, restore: 2m}
  trace:
    - generate: workload.yaml
    - generate: {preset: workload.yaml, teams: {bursty: {}},
                 busy: {for: 1d, every: 1w, from: 1d, quiet: 0}}
set:
  trace.0.keep: {gpus: {max: 64}}
  trace.0.rules: [{set: {team: steady}}]
cases:
  quotas: {policy: preempt}
  budgets: {policy: {order: time-budget, backfill: easy, preemption: checkpoint}}
  kueue: {policy: {kueue: queues.yaml}}
  kueue-hours:                                # uses the budgets' GPU-hours as nominalQuota
    policy: {kueue: queues.yaml}
    teams: null
    policy.kueue.ClusterQueue.steady.spec.resourceGroups.0.flavors.0.resources.0.nominalQuota: 32256
    policy.kueue.ClusterQueue.bursty.spec.resourceGroups.0.flavors.0.resources.0.nominalQuota: 10752
grid:
  trace.0.load: [0.5, 1]                      # steady's entitlement is a load of 0.75
  trace.1.generate.load: [0.1, 0.2]           # bursty's entitlement is a load of 0.25
baseline: quotas
resample: weeks
seeds: 10
