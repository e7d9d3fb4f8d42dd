cluster:
  pools: {a: {nodes: 2}, b: {nodes: 2, gpu_type: a100}}
  fabric: {nodes_per_leaf: 2, oversubscription: 2}
  failures: {per_1000_node_days: 6.5}
trace:
  - jobs: [&job {submit: 0, duration: 1h, gpus: 8, team: x}, {<<: *job, team: y}]
    repeat: {every: 1d, times: 2}
  - service: {name: s, team: x, gpus: 1, replicas: {peak: 3, trough: 1}}
teams:
  x: {quota: 25%, floor: 4, lend: {20:00-06:00: 4, else: 0}}
  y: {ceiling: 16, budget: {gpu_hours: 90, per: month}}
classes: {batch: {window: Mon-Fri 20:00-08:00}}
checkpoint: {interval: 30m, write: 60s}
policy: {admission: cohort, order: {fair-share: {half_life: 7d}}, preemption: checkpoint}
events: [{at: 3h, evict: 1, for: 2h}, {at: 4h, set: {teams.y.ceiling: 8}}]
promises: [{wait: {team: x, p95: 10m}}]
measure: {from: 1h, to: end}
