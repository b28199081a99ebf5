# It has no `fit`: sizes that followed the free space would start a new series whenever that changed.
name: regression
description: The same few minutes of writes, reads and small files every night, for `ckptlab regress`
workload: gtc
outputs:
  restart: {variables: 8, bytes: 256MiB, every: 1000}  # Bandwidth: 1 GiB, once.
  snapshot: {variables: 4, bytes: 4KiB}  # Metadata: with posix, 1,000 files to create, flush and open.
points: [{ranks: 4, steps: 1000}]
methods: [posix, adios2]
rounds: 5
rounds_per_launch: 5
warm_up: small
