# Job a borrows both nodes. At 600 s it is told to leave for b, and has written its checkpoint by
# 660 s. Job c borrows from 1200 s to 1800 s. When b ends at 1860 s, a restores for 120 s and does
# its remaining 3000 s of work, so it ends at 4980 s.
cluster: {nodes: 2}
trace: jobs.csv
teams:
  prod: {quota: 8, floor: 8}
  research: {quota: 8}
checkpoint: {interval: 30m, write: 60s, restore: 120s}
policy:
  admission: cohort
  order: priority
  backfill: easy
  preemption: {checkpoint: {notice: 180s}}
  placement: pack
promises:
  - floor: {team: prod, gpus: 8, within: 5m}
measure: {from: 0, to: end}
