# Wan, Mehta, Klasky, Wolf, Wang, Wang, Li and Lin, 2019: GTC with ADIOS on Summit. Table 2.
# The paper gives ranges of size, so these sizes are ours. Its 32,000 field files we read as 32 planes x 1,000 outputs.
name: gtc-files
description: The files that GTC's outputs make, with POSIX and with ADIOS2 (wan2019)
workload: gtc
ranks_per_node: 6
outputs:
  equilibrium: {variables: 50, bytes: 1MiB}
  data1d: {variables: 50, bytes: 1MiB, every: 10}
  history: {variables: 50, bytes: 1MiB, every: 10}
  snapshot: {variables: 50, bytes: 2MiB}
  field: {variables: 4, bytes: 32MiB, planes: 32, every: 10}
  restart: {variables: 12, bytes: 846MB, every: 5000}  # 2.6 TB in all
points: [{ranks: 3072, steps: 10000}]
methods: [posix, {method: adios2, writers_per_node: 4}]
rounds: 1
warm_up: small
fit: true
