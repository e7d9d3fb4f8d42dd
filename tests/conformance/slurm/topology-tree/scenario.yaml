policy:
  slurm:
    conf: slurm.conf
    accounts: accounts.cfg
    qos: qos.txt
    topology: topology.conf
trace: jobs.csv
checkpoint: none
