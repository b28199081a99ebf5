# Trochon, Boito, Goglin, Tessier and Acquaviva, "From I/O optimisation to workload-aware adaptative checkpointing",
# slides, 2025. They give ranges, so the values within them are ours, and we read "spatiality" as contiguous or strided.
name: interference-patterns
description: Plain checkpoints beside loads of several file strategies and access patterns (trochon2025-slides)
workload: plain
ranks_per_node: 8
points: [{ranks: 64, block: 6GiB}]
# The slides' checkpoint has a file per process. The second shows whether the best pattern depends on the load.
methods: [{method: plain, files: [per_process, shared]}]
loads:
  - {nodes: [4, 16], ranks_per_node: 8, block: 6GiB, files: [per_process, shared], transfer_size: 8MiB}
  - {nodes: [4, 16], ranks_per_node: 8, block: 6GiB, files: shared, access: strided, transfer_size: [4KiB, 8MiB]}
rounds: 5
warm_up: small
fit: true
