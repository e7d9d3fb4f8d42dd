# What is the minimum node count for a 95th-percentile wait under 4 hours, in each of three months?
#
#   build/clustersim sweep examples/find.yaml

scenario: demo.yaml
set:
  promises:
    - wait: {p95: 4h}
grid:
  policy: [fair-share, preempt]
find: {smallest: cluster.nodes, between: [64, 96], tries: 9}
seeds: 3
