# Does fair-share make a difference below a dozen GPUs or four teams?
# Team `heavy` shares the cluster with light teams, whose combined load is 0.2.
scenario:
  cluster: {nodes: 1}
  teams: {heavy: {share: 1}}                  # makes every other team's share default to 1
  trace:
    - generate: workload.yaml
    - generate: {preset: workload.yaml, load: 0.2, teams: 1, sizes: {1: 2, 2: 1, 4: 1}}
  policy: fair-share
set:
  trace.0.keep: {gpus: {max: 4}}
  trace.0.rules: [{set: {team: heavy}}]
cases:
  fifo: {policy.order: fifo}
  ceiling: {policy.order: fifo, teams.heavy.ceiling: 75%}      # a simpler policy than fair-share
  fair-share: {}
grid:
  cluster.nodes: [1, 8]
  trace.1.generate.teams: [1, 5]
  trace.0.load: [0.2, 0.7]
baseline: fifo
resample: weeks
seeds: 15
