# A month on 64 nodes of 8 H100s, shared by production and four research teams.
# The research teams peak at different times, and each then requests far more than its quota.
#
#   build/clustersim compare examples/demo.yaml

cluster:
  nodes: 64

teams:
  production: {quota: 192, floor: 128}   # only preemptible jobs may borrow the floor
  language: {quota: 128}
  vision: {quota: 64}
  speech: {quota: 64}
  robotics: {quota: 64}

# A preempted job loses its work since the last checkpoint, unless it can write one during a notice.
checkpoint: {interval: 1h, write: 60s, restore: 2m}

trace:
  generate:
    span: 30d
    gpus: 512
    load: 0.85                           # mean demand over the month, relative to `gpus`
    overestimate: 3                      # time limits are up to 3 times the duration
    # Defaults, which each team below may override.
    classes: training
    sizes: {1: 30, 2: 15, 4: 15, 8: 25, 16: 10, 32: 5}
    duration: {median: 1h, sigma: 1.3, max: 2d}
    teams:                               # a weight is a relative share of the GPU-hours
      production:
        - {weight: 14, classes: serving, sizes: {2: 1, 4: 2, 8: 1}, weekend: 1,
           duration: {median: 6h, sigma: 0.5}}   # serving jobs are not preemptible
        - {weight: 10}
      language:
        - {weight: 28, sizes: {8: 40, 16: 30, 32: 20, 64: 10},
           busy: {for: 4d, every: 10d, from: 1d, quiet: 0.3}}
        - &notebooks {weight: 1, classes: interactive, sizes: {1: 4, 2: 1}, night: 0.05,
                      duration: {median: 30m, sigma: 0.8}}
      vision:
        - {weight: 15, busy: {for: 3d, every: 10d, from: 5d, quiet: 0.2}}
        - *notebooks
      speech:
        - {weight: 15, busy: {for: 3d, every: 10d, from: 8d, quiet: 0.2}}
        - *notebooks
      robotics:                          # weekly hyperparameter sweeps of small jobs
        - {weight: 15, classes: batch, sizes: {1: 3, 2: 2, 4: 1},
           busy: {for: 2d, every: 1w, from: 3d, quiet: 0.2}}
