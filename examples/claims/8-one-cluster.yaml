# Do both production and research do better on one shared cluster with floors than on two clusters?
scenario: mixed.yaml
set:
  trace.0.keep: {gpus: {max: 64}}
  trace.0.rules: [{set: {team: research}}]
cases:
  separate: {teams.production.nodes: 32, teams.research.nodes: 32}
  shared: {}
  shared-protected: {classes.batch.protected: 24h}
grid:
  trace.0.load: [0.15, 0.45]                  # a load of 0.5 fills research's half of the cluster
  cluster.failures: [none, {per_1000_node_days: 6.5}]
baseline: separate
resample: weeks
seeds: 10
