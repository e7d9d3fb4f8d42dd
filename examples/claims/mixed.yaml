# Production's service varies between 32 replicas (its whole quota of 256 GPUs) at 15:00 and 14 at
# 03:00. Research has the other 256 GPUs.
cluster: {nodes: 64}
teams:
  production: {quota: 256, floor: 256}
checkpoint: {interval: 1h, write: 60s, restore: 2m}
trace:
  - generate: workload.yaml
  - service: {team: production, gpus: 8, replicas: {peak: 32, trough: 14}, startup: 3m}
policy: preempt
