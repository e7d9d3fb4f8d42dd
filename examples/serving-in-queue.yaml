# A service shares a FIFO queue with research. Each morning it scales up, and the new replicas are
# pending behind research jobs while demand is unserved.
#
#   clustersim run examples/serving-in-queue.yaml
#
# The fix is a policy that lends prod's quota at night and reclaims it by preemption:
#
#   clustersim run examples/serving-in-queue.yaml --policy preempt
cluster: {nodes: 16}
trace:
  - service: {name: chat, team: prod, gpus: 8, replicas: {peak: 8, trough: 2}, startup: 3m}
  - generate:
      span: 14d
      load: 0.9
      teams: {research: {}}
      classes: training
      sizes: {8: 3, 16: 1}
      duration: {median: 8h, sigma: 0.8}
teams:
  prod: {quota: 64}
  research: {quota: 64}
checkpoint: {interval: 30m, write: 60s, restore: 2m}
policy: fifo
measure: {from: 1d}
