name: quickstart
description: The paper's four layouts against direct, in a small weak and a small strong sweep
workload: gysela
mesh: {r: 128, theta: 128, phi: 32, vpar: 16}  # 64 MiB per mu
points:
  # Weak: 32 MiB a rank, more values of mu.
  - {mu: 1, ranks_r: 2, ranks_theta: 1}
  - {mu: 2, ranks_r: 2, ranks_theta: 1}
  - {mu: 4, ranks_r: 2, ranks_theta: 1}
  # Strong: the first point again, on more ranks.
  - {mu: 1, ranks_r: 2, ranks_theta: 2}
  - {mu: 1, ranks_r: 2, ranks_theta: 4}
methods: [sync, para, pacnt, par_r, direct]
rounds: 5
