# Each team is a queue whose `deserved` amount is its quota. Queues borrow idle GPUs and reclaim.
policy:
  volcano: {plugin: capacity, reclaim: gangs, preempt: gangs}
