# Trochon, Bigot, Grandgirard and Midou, "Checkpointing Optimisation to Prepare Future Exascale Plasma
# Turbulence Simulations", 2025, Table III.
name: gysela-weak-16
description: Weak scaling without para, 16 cores a rank (trochon2025)
workload: gysela
mesh: {r: 512, theta: 1024, phi: 128, vpar: 128}  # 64 GiB per mu
ranks_per_node: 8
points:
  - {mu: 8, ranks_r: 8, ranks_theta: 16}
  - {mu: 16, ranks_r: 8, ranks_theta: 16}
  - {mu: 32, ranks_r: 8, ranks_theta: 16}
  - {mu: 64, ranks_r: 8, ranks_theta: 16}
methods: [sync, pacnt, par_r]
settings: {stripe_count: 1, stripe_size: 1MiB}
rounds: 5
warm_up: small
fit: true
