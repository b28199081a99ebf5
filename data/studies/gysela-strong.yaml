# Trochon, Bigot, Grandgirard and Midou, "Checkpointing Optimisation to Prepare Future Exascale Plasma
# Turbulence Simulations", 2025, Table IV. The authors could not run para at the first point.
name: gysela-strong
description: Strong scaling of a 3 TiB checkpoint (trochon2025)
workload: gysela
mesh: {r: 512, theta: 1024, phi: 128, vpar: 128}  # 64 GiB per mu
ranks_per_node: 8
points:
  - {mu: 48, ranks_r: 4, ranks_theta: 4}
  - {mu: 48, ranks_r: 8, ranks_theta: 4}
  - {mu: 48, ranks_r: 8, ranks_theta: 8}
  - {mu: 48, ranks_r: 8, ranks_theta: 16}
methods: [sync, para, pacnt, par_r]
settings: {stripe_count: 1, stripe_size: 1MiB}
rounds: 5
warm_up: small
fit: true
