# A week of synthetic jobs under a site's Slurm configuration. The nodes come from slurm.conf.
# To use real job history, set `trace` to a file of sacct output.
policy: site
trace:
  - jobs:
      - {user: ada, account: vision, submit: 0, gpus: 32, duration: 9h, time_limit: 12h}
      - {user: bo, account: vision, submit: 1h, gpus: 64, duration: 5h, time_limit: 8h}
      - {user: chen, account: speech, submit: 2h, gpus: 24, duration: 7h, time_limit: 1d}
      - {user: chen, account: speech, submit: 3h, gpus: 4, duration: 8h, time_limit: 1d, partition: old}
    repeat: {every: 10h, times: 17}
  - jobs:
      - {user: chen, account: speech, submit: 10m, gpus: 8, duration: 4h, time_limit: 6h, qos: scavenger}
    repeat: {every: 90m, times: 112}
  - jobs:
      - {user: dana, account: product, submit: 20m, gpus: 8, duration: 1h, time_limit: 2h, qos: interactive}
      - {user: dana, account: product, submit: 50m, gpus: 16, duration: 3h, time_limit: 4h}
    repeat: {every: 3h, times: 56}
