# Is it better to buy eight more nodes, or to change the policy?
#
#   build/clustersim sweep examples/sweep.yaml

scenario: demo.yaml
cases:
  today: {}
  buy: {cluster.nodes: 72}
grid:
  policy: [static-quota, fair-share, cohort, preempt]
seeds: 10   # ten generated months, the same at every grid point
