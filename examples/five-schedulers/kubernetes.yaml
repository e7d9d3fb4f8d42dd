# A ResourceQuota for each team, and a PriorityClass for each class. A quota is a hard cap, so
# idle quota is not lent. Pods are bin-packed. A partially placed job is retried after 10 minutes.
policy:
  kubernetes: {scoring: most-allocated, gang_timeout: 10m}
