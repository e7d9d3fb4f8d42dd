# Does logarithmic ageing prevent starvation of large low-priority jobs?
scenario:
  cluster: {nodes: 32}
  trace: [{generate: workload.yaml}]
  policy: {order: priority}
set:
  trace.0.keep: {gpus: {max: 64}}
  trace.0.rules:
    - {if: {gpus: {min: 32}}, set: {team: large, priority: 0}}
    - {set: {team: small, priority: 2}}
  trace.0.load: 0.9
cases:
  none: {}
  logarithmic: {policy.order: {fair-share: {usage: 0, size: 0}}}   # priority + ln(1 + wait in s)
  linear: {policy.order: {priority: {ageing: 1}}}                  # priority + wait in hours
  guard: {policy.starvation: {min_gpus: 32, max_wait: 12h}}
grid:
  policy.backfill: [easy, greedy]
  trace.0.rules.1.set.priority: [2, 20]       # the small jobs' priority; large jobs have 0
baseline: none
resample: weeks
seeds: 10
