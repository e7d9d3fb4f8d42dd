cluster: 2
policy: fifo
trace:
  generate:
    jobs: 40
    teams:
      a: {busy: {for: 1d, every: 3d}, duration: {median: 5m, growth: 0.5}, users: 2}
      b:
        - {sizes: {1: 3, 8: 1}, duration: {percentiles: {0: 1m, 90: 1h}}, activity: [1, 0, 2]}
        - {classes: training, bursts: {jobs: {1: 2, 5: 1}, gap: 5s}, overestimate: 3}
  drop: [{user: a-*, gpus: {over: 8}}]
  time_limits: {accuracy: 0.4}
  rules: [{if: {duration: {under: 2h}}, set: {class: interactive, qos: short}}]
  warmup: 1m
  load: 0.9
