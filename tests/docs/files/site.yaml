policy: {slurm: {conf: slurm.conf, accounts: accounts.cfg, qos: qos.txt}}
trace: sacct.txt
