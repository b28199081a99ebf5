# Roussel, Keller, Gaalich, Bautista Gomez and Bigot, "PDI, an approach to decouple I/O concerns from
# high-performance simulation codes", 2017. The paper gives bytes and nodes; these meshes are chosen to match.
name: strategies
description: Checkpoint strategies in four use cases and a weak sweep, with and without PDI (roussel2017)
workload: gysela
mesh: {r: 256, theta: 256, phi: 128, vpar: 128}  # 8.6 GB a node
ranks_per_node: 1
points:
  # The weak sweep.
  - {mu: 4}
  - {mu: 8}
  - {mu: 16}
  - {mu: 32}
  - {mu: 64}
  - {mu: 128}
  # A debugging run of 512 MiB; 4.4 TB, which is two of the use cases; and 8.6 GB on four nodes.
  - {mu: 1, mesh: {phi: 32, vpar: 32}}
  - {mu: 1024, mesh: {vpar: 64}}
  - {mu: 4, mesh: {phi: 64, vpar: 64}}
simulation: {steps: 3, checkpoint_every: 2, sweeps: 4}
methods:
  - none
  - {method: sync, sets: all, label: new-files}
  - {method: sync, ghosts: pack, label: alternating}
  - {method: sync, mode: staged, label: multilevel}
  - {method: sync, mode: staged, portable_last: true, label: multilevel-then-hdf5}
  # Against new-files, this shows what PDI itself costs.
  - {method: pdi, sets: all, label: new-files-by-pdi}
rounds: 5
fit: true
