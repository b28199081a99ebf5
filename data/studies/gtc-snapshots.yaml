# Wan, Mehta, Klasky, Wolf, Wang, Wang, Li and Lin, 2019: GTC with ADIOS on Summit. Figure 1. The size is ours.
name: gtc-snapshots
description: A file for each snapshot against appending to one (wan2019)
workload: gtc
ranks_per_node: 6
outputs:
  snapshot: {variables: 50, bytes: 2MiB}
points: [{ranks: 3072, steps: 10000}]
methods: [posix, adios2]
rounds: 5
fit: true
