name: interference-control
description: A load that does nothing, which must show no slowdown
workload: plain
points: [{ranks: 2, block: 64MiB}]
methods: [plain]
loads: [{operation: idle, ranks_per_node: 2}]
rounds: 40
rounds_per_launch: 4
