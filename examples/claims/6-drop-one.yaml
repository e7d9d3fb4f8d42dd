# Are ceilings, fair-share and preemption each needed?
# Research and production share the cluster with team `flood`, which is busy two days in ten.
scenario:
  cluster: {nodes: 32}
  teams:
    production: {quota: 64}
    research: {quota: 160}
    flood: {quota: 32, ceiling: 96}
  checkpoint: {interval: 1h, write: 60s, restore: 2m}
  trace:
    - generate: workload.yaml
    - generate: {preset: workload.yaml, load: 0.25, teams: {flood: {}}, sizes: {1: 1, 4: 1, 8: 1}}
    - service: {team: production, gpus: 8, replicas: {peak: 8}, startup: 3m}
  policy: preempt
set:
  trace.0.keep: {gpus: {max: 64}}
  trace.0.rules: [{set: {team: research}}]
  trace.0.load: 0.45
cases:
  all: {}
  no-ceiling: {teams.flood.ceiling: null}
  no-fair-share: {policy.order: priority}
  no-preemption: {policy.preemption: none}
  only-preemption: {teams.flood.ceiling: null, policy.order: priority}
  only-fair-share: {teams.flood.ceiling: null, policy.preemption: none}
grid:
  policy.admission: [cohort, none]            # with `none`, quotas are only fair-share weights
baseline: all
resample: weeks
seeds: 10
