# Placement on a 2:1 oversubscribed fabric. Each day's four jobs exactly fill the two leaf switches.
#
#   clustersim run examples/topology.yaml
#
# Spread placement puts each small job on its own node. One large job then waits for whole nodes,
# and both large jobs span the two leaf switches, which makes them 14% slower:
#
#   clustersim run examples/topology.yaml --set policy.placement=spread
cluster:
  nodes: 8
  fabric: {nodes_per_leaf: 4, oversubscription: 2, communication: 0.15}
trace:
  jobs:
    - {submit: 0, gpus: 4, duration: 2h}
    - {submit: 0, gpus: 4, duration: 2h}
    - {submit: 0, gpus: 24, duration: 10h}
    - {submit: 0, gpus: 32, duration: 10h}
  repeat: {every: 1d, times: 7}
policy: {placement: topology}
measure: {to: end}
