# Wan, Mehta, Klasky, Wolf, Wang, Wang, Li and Lin, 2019: GTC with ADIOS on Summit. Figures 3 to 7.
# The paper gives 64 nodes and 100 steps. The other values are ours.
name: gtc-metadata
description: The time and bytes of metadata against size, variables, writers and steps, for BP3, BP4 and BP5 (wan2019)
workload: gtc
ranks_per_node: 6
outputs:
  particles: {variables: 16, bytes: 16KiB}
points:
  - {ranks: 384, steps: 100}
  - {ranks: 384, steps: 100, outputs: {particles: {bytes: 128KiB}}}
  - {ranks: 384, steps: 100, outputs: {particles: {bytes: 1MiB}}}
  - {ranks: 384, steps: 100, outputs: {particles: {variables: 4}}}
  - {ranks: 384, steps: 100, outputs: {particles: {variables: 64}}}
  - {ranks: 96, steps: 100}
  - {ranks: 192, steps: 100}
  - {ranks: 384, steps: 400}
methods: [{method: adios2, engine: [BP3, BP4, BP5]}]
rounds: 6
fit: true
