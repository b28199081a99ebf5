name: interference
description: Which method suffers least from a neighbour that streams, or that writes small pieces of a shared file
workload: gysela
mesh: {r: 128, theta: 128, phi: 32, vpar: 32}  # 128 MiB per mu
points: [{mu: 1, ranks_r: 2, ranks_theta: 1}]
methods: [sync, para, pacnt, direct]
loads:
  - {ranks_per_node: 2, block: 128MiB}
  - {ranks_per_node: 2, block: 64MiB, files: shared, access: strided, transfer_size: 4KiB}
rounds: 6
