# Research borrows the cohort's idle quota overnight, and serving requests its full quota at 08:00.
#   clustersim explain examples/kueue/morning.yaml peak
#   clustersim compare examples/kueue/morning.yaml \
#       --policy examples/kueue/queues.yaml --policy examples/kueue/queues-fixed.yaml
policy: {kueue: queues.yaml}
trace:
  jobs:
    - {id: base, queue: models, submit: 0, gpus: 16, duration: 24h, grace: 2m}
    - {id: train-a, queue: experiments, submit: 1h, gpus: 16, duration: 20h, grace: 2m}
    - {id: train-b, queue: experiments, submit: 2h, gpus: 16, duration: 18h, grace: 2m}
    - {id: train-c, queue: experiments, submit: 3h, gpus: 16, duration: 16h, grace: 2m}
    - {id: peak, queue: models, submit: 8h, gpus: 32, duration: 4h, grace: 2m}
measure: {to: end}
