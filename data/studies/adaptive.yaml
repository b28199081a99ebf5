name: adaptive
description: A fixed against an adaptive checkpoint schedule, under a load that is on half of the time
workload: gysela
mesh: {r: 128, theta: 128, phi: 64, vpar: 32}  # 256 MiB per mu
points: [{mu: 1}]
# The slack is two bursts. It must be shorter than the steps between two checkpoints to be of use in full.
simulation: {steps: 180, checkpoint_every: 18, slack: 6 checkpoints}
methods: [{method: direct, schedule: [fixed, adaptive]}]
loads:
  - {ranks_per_node: 8, block: 64MiB, io: direct, burst: 3 checkpoints, duty: 0.5}
rounds: 6
