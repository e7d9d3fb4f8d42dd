policy:
  slurm:
    conf: slurm.conf
    accounts: accounts.cfg
    qos: qos.txt
trace: jobs.csv
checkpoint: none
events:
  - {at: 24, drain: gpu01, for: 91}
  - {at: 41, fail: gpu03, for: 74}
