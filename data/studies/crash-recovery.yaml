name: crash-recovery
description: Crashes and damage, each followed by a restart that must end bit for bit as an uninterrupted run
workload: gysela
mesh: {r: 61, theta: 50, phi: 16, vpar: 16}
ranks_per_node: 2
points:
  - {mu: 2, ranks_r: 2, ranks_theta: 1}
  - {mu: 1, ranks_r: 2, ranks_theta: 2, restart: {ranks_r: 3, ranks_theta: 1}}
simulation: {steps: 8, checkpoint_every: 2}
methods:
  - {method: para, mode: blocking}
  - {method: sync, mode: async}
  - {method: direct, mode: [async, staged]}
settings:
  fault: [kill, kill_in_write, kill_in_commit, flip_data, flip_metadata, truncate, delete_file, full_disk, lose_local]
rounds: 1
warm_up: small
fit: true
