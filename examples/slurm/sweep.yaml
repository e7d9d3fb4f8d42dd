# What is the effect of more nodes, or of a lower GrpTRES limit on one account?
scenario: scenario.yaml
grid:
  policy.slurm.add_nodes.gpu: [0, 2, 4]
  policy.slurm.accounts.vision.GrpTRES.gres/gpu: [64, 96]
