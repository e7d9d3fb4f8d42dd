# How do wait times fall as nodes are added, under each policy? sweep.ipynb plots the result.
#
#   build/clustersim sweep examples/capacity.yaml

scenario: demo.yaml
grid:
  policy: [fair-share, cohort, preempt]
  cluster.nodes: [64, 68, 72, 80, 88]
seeds: 4
