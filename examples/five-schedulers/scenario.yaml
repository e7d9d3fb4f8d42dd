# Five schedulers on one mixed workload, each configured for the same policy:
#
#   1. Production is allocated its 48 GPUs whenever its service requests them, and is never preempted.
#   2. Language has a quota of 48 GPUs, and vision of 32. Both may borrow idle GPUs.
#   3. Notebooks have priority over training, and training over batch jobs.
#   4. A preempted job has two minutes in which to write a checkpoint.
#
#   cd examples/five-schedulers
#   clustersim compare scenario.yaml --policy kubernetes.yaml --policy volcano.yaml \
#       --policy runai --policy kueue.yaml --policy slurm
#   clustersim verify scenario.yaml --policy volcano.yaml
#
# Run:ai requires no settings. The other schedulers' files note any rule that they cannot express.
cluster: {names: "node[01-16]"}
teams:
  production: {quota: 48}
  language: {quota: 48}
  vision: {quota: 32}
classes:
  serving: {priority: 100, preemptible: false, notice: 2m}
  interactive: {priority: 60, notice: 2m}
  training: {priority: 50, notice: 2m}
  batch: {priority: 0, notice: 2m}
checkpoint: {interval: 30m, write: 60s, restore: 2m}
policy: runai

trace:
  - service: {name: chat, team: production, gpus: 8, replicas: {peak: 6, trough: 2}, startup: 2m}
  - generate:
      span: 7d
      load: 0.65
      overestimate: 3
      duration: {median: 1h, sigma: 1, max: 12h}
      teams:
        language:
          - {weight: 10, classes: training, sizes: {8: 5, 16: 3, 32: 1}}
          - &notebooks {weight: 0.4, classes: interactive, sizes: 1, duration: 2h}
        vision:
          - {weight: 4, classes: training, sizes: {4: 1, 8: 2}}
          - {weight: 2, classes: batch, sizes: {1: 2, 2: 1}}
          - *notebooks

promises:
  - floor: {team: production, gpus: 48, within: 5m}
  - floor: {team: vision, gpus: 32, within: 15m}
  - wait: {class: interactive, p95: 10m}
  - notice: {at_least: 2m}
  - overtaken: {min_gpus: 16, max: 1d}
