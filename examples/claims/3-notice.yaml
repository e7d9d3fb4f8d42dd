# Is a preemption notice of 120 to 180 s long enough to lose no work?
scenario: mixed.yaml
set:
  trace.0.keep: {gpus: {max: 64}}
  trace.0.rules: [{set: {team: research}}]
  trace.0.load: 0.7
  cluster.storage: {write_gb_s: 40, read_gb_s: 80, node_write_gb_s: 4, node_read_gb_s: 8}
  checkpoint: {interval: 1h, restore: 2m, gb_per_gpu: 40}
cases:
  gradual: {}                                 # production scales up by one node at a time
  signal-ignored: {checkpoint.heeds_notice: 0.9}
  at-once: &at-once                           # production reclaims 31 nodes at 08:00
    trace.1.service.replicas: 1
    events:
      - {at: 8h, every: 1d,
         burst: {team: production, class: serving, jobs: 31, gpus: 8, duration: 12h}}
  at-once-small: {<<: *at-once, checkpoint.gb_per_gpu: 10}
grid:
  policy.preemption.checkpoint.notice: [0s, 120s, 180s, 300s]
resample: weeks
seeds: 10
