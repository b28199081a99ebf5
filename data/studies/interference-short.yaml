name: interference-short
description: A first look at what a streaming neighbour does to two methods
workload: gysela
mesh: {r: 128, theta: 128, phi: 32, vpar: 32}  # 128 MiB per mu
points: [{mu: 1, ranks_r: 2, ranks_theta: 1}]
methods: [sync, direct]
loads: [{ranks_per_node: 2, block: 64MiB}]
rounds: 5
