# A plugin module as a policy's `order` stage. Build it as described in small_first.c, then run:
#   clustersim compare small-first.yaml --allow-modules
#   clustersim run small-first.yaml --allow-modules --set policy.order.small-first.handicap=5m
cluster: {nodes: 16}
trace: {generate: {span: 14d, teams: 4, load: 0.9}}
modules: {small-first: small_first.so}
policy:
  order: {small-first: {handicap: 1m}}
  backfill: easy
