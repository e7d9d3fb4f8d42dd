# Production lends its five nodes at night, and reclaims them at 08:00 with 120 s of notice.
# One 912 GB checkpoint takes 46 s to write, but five concurrent ones take 228 s, so none completes.
#
#   clustersim run examples/morning-reclaim.yaml
#
# The same notice is long enough for a single victim, and a 4-minute notice for all five:
#
#   clustersim run examples/morning-reclaim.yaml --set events.0.burst.jobs=1
#   clustersim run examples/morning-reclaim.yaml --set policy.preemption.checkpoint.notice=4m
cluster:
  nodes: 5
  storage: {write_gb_s: 20, read_gb_s: 40}
teams:
  production: {quota: 40, lend: {20:00-08:00: 40, else: 0}}
  research: {quota: 0}
checkpoint: {interval: 2h, gb_per_gpu: 114, restore: 5m}
trace:
  jobs: [&night {submit: 20h30m, team: research, gpus: 8, duration: 16h},
         *night, *night, *night, *night]
events:
  - {at: 1d8h, burst: {team: production, class: serving, jobs: 5, gpus: 8, duration: 12h}}
policy:
  admission: cohort
  preemption: {checkpoint: {notice: 120s}}
measure: {to: end}
