policy:
  slurm:
    conf: slurm.conf
    accounts: accounts.cfg
    qos: qos.txt
trace: jobs.csv
checkpoint: none
