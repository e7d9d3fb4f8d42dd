# Serving, training, notebooks and batch jobs on 256 GPUs. The numbered comments mark the five
# decisions that a complete policy makes.
#
#   clustersim run examples/mixed-cluster.yaml
cluster: {nodes: 32}

# 1. The job classes.
classes:
  serving: {priority: 100, preemptible: false}
  training: {priority: 50, evicted_by: [serving, training]}
  interactive: {priority: 60, ceiling: 24, time_limit: 8h}
  batch: {priority: 0, notice: 30s}

# 2. The floors: the GPUs that are guaranteed to each team.
teams:
  production: {quota: 64, floor: 64}
  research: {quota: 192}
  language: {parent: research, quota: 128, floor: 32, share: 2}
  vision: {parent: research, quota: 64, floor: 16, share: 1}

policy:
  # 3. How the remaining GPUs are shared: idle quota is lent, first to the team with least usage.
  admission: cohort
  order: {fair-share: {half_life: 3d}}
  backfill: easy
  # 4. Preemption and its notice: quota owners preempt borrowers, where `classes` permits it.
  preemption: {checkpoint: {notice: 2m, victims: least-lost-work}}
  placement: topology

# 5. Who resolves conflicts between these rules. The results list each conflict.
arbiter: Head of infrastructure

checkpoint: {interval: 30m, write: 60s, restore: 2m}
trace:
  - service: {name: chat, team: production, gpus: 8, replicas: {peak: 8, trough: 2}, startup: 2m}
  - generate:
      span: 14d
      load: 0.75
      duration: {median: 1h, sigma: 1.2, max: 1d}
      teams:
        language:
          - {weight: 12, classes: training, sizes: {8: 5, 16: 3, 32: 2}}
          - &notebooks {weight: 0.5, classes: interactive, sizes: 1, duration: 2h}
        vision:
          - {weight: 4, classes: training, sizes: {4: 1, 8: 2}}
          - {weight: 3, classes: batch, sizes: {1: 2, 2: 1}}
          - *notebooks
