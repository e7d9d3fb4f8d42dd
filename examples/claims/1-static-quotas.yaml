# Do static quotas leave utilization below 35%? See docs/findings.md for this and the other claims.
scenario:
  cluster: {nodes: 64}
  checkpoint: {interval: 1h, write: 60s, restore: 2m}
  trace: [{generate: workload.yaml}]
set:
  trace.0.keep: {gpus: {max: 32}}             # every job fits every quota
cases:
  shared: {policy: preempt}
  fitted: {policy: static-quota}              # quotas are proportional to each team's GPU-hours
  equal:                                      # equal caps, for any set of team names
    teams.unused.share: 0                     # makes every other team's share default to 1
    policy: {order: {fair-share: {exceed_share: false}}, backfill: easy}
grid:
  trace.0.load: [0.3, 0.6, 0.9]
baseline: shared
resample: weeks
seeds: 10
