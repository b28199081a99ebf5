# Wan, Mehta, Klasky, Wolf, Wang, Wang, Li and Lin, 2019: GTC with ADIOS on Summit. Figure 2. A round is one of its 50 checkpoints.
name: gtc-writers
description: Checkpoint bandwidth and its spread against ADIOS2's writers per node (wan2019)
workload: gtc
ranks_per_node: 6
outputs:
  restart: {variables: 12, bytes: 846MB}  # 2.6 TB in all
points: [{ranks: 3072}]
methods: [{method: adios2, writers_per_node: [1, 2, 3, 4, 6]}]
rounds: 50
rounds_per_launch: 5
warm_up: small
fit: true
