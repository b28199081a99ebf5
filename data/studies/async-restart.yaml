# Thomine, Bigot, Grandgirard, Latu, Passeron and Rozar, "An asynchronous writing method for restart files in the
# GYSELA code in prevision of exascale systems", 2013. One rank a node, and one value of mu a rank.
name: async-restart
description: Weak scaling of a time loop with no, blocking and asynchronous checkpoints (thomine2013)
workload: gysela
mesh: {r: 128, theta: 128, phi: 128, vpar: 64}  # 1 GiB per mu
ranks_per_node: 1
points: [{mu: 16}, {mu: 32}, {mu: 64}, {mu: 128}, {mu: 256}, {mu: 512}, {mu: 1024}, {mu: 2048}]
# The stencil stands in for GYSELA's solver. Five steps of it should outlast a write.
simulation: {steps: 10, checkpoint_every: 5, sweeps: 2}
methods: [sync, direct]
settings:
  mode: [none, blocking, async]
rounds: 5
fit: true
