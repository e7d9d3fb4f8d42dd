# A shared service account distorts fair-share. Vision submits half of its jobs through `ci`, which
# has its own share, so usage by account is equal while nlp has a third of the GPUs, not half.
#
#   clustersim run examples/shared-account.yaml
#
# The fix is to charge each job to the team that submitted it:
#
#   clustersim run examples/shared-account.yaml --set accounting.shared_accounts.ci.fraction=0
cluster: {nodes: 12}
trace:
  generate:
    span: 14d
    load: 2.5             # both teams always have pending jobs
    teams: {vision: {weight: 2}, nlp: {weight: 1}}
    sizes: {1: 2, 2: 1, 4: 1}
    duration: {median: 1h, sigma: 0.7}
teams:
  vision: {share: 1}
  nlp: {share: 1}
  ci: {share: 1}
accounting:
  shared_accounts:
    ci: {teams: [vision], fraction: 50%}
policy: fair-share
measure: {from: 1d, to: 14d}
