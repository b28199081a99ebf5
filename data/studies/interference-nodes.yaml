# Trochon, Boito, Goglin, Tessier and Acquaviva, "From I/O optimisation to workload-aware adaptative checkpointing",
# slides, 2025. Apart from their nodes, the checkpoint and the load are alike.
name: interference-nodes
description: A plain checkpoint on 8 nodes beside its like on 4 to 16 (trochon2025-slides)
workload: plain
ranks_per_node: 8
points: [{ranks: 64, block: 6GiB}]
methods: [plain]
loads:
  - {nodes: [4, 8, 12, 16], ranks_per_node: 8, block: 6GiB, transfer_size: 8MiB}
rounds: 5
warm_up: small
fit: true
