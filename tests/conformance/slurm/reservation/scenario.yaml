policy:
  slurm:
    conf: slurm.conf
    accounts: accounts.cfg
    qos: qos.txt
    reservations:
      demo: {Nodes: "gpu[05-08]", Created: 15, StartTime: 105, EndTime: 165}
trace: jobs.csv
checkpoint: none
