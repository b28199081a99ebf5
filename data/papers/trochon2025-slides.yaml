title: From I/O optimisation to workload-aware adaptative checkpointing
authors: [Méline Trochon, Francieli Boito, Brice Goglin, François Tessier, Jean-Thomas Acquaviva]
year: 2025
venue: Slides
machine: PlaFRIM (about 40 nodes, 100 Gbit/s, BeeGFS) and EuLab at CINECA (16 nodes, 400 Gbit/s, Lustre).

inconsistencies:
  - The text gives no result as a number, and only ranges for the load, so the values within them are ours.
  - '"Spatiality" is not defined. It is read here as contiguous or strided.'
  - The checkpoint's 8 nodes and a load of 16 would not fit EuLab's 16.

values:
  - {what: "files of sync, of para and pacnt, and of par_r", value: [10000, 100, 1000], precision: about, where: Part 2}
  - {what: the checkpoint's nodes and ranks a node, value: [8, 8], precision: exact, where: Part 3}
  - {what: its block, value: 6, unit: GiB, precision: exact, where: Part 3}
  - {what: its transfers, value: 8, unit: MiB, precision: exact, where: Part 3}
  - {what: the load's nodes, value: [4, 16], precision: range, where: Part 3}
  - {what: its ranks a node, value: [4, 16], precision: range, where: Part 3}
  - {what: its block, value: [3, 12], unit: GiB, precision: range, where: Part 3}
  - {what: its transfers, value: [4, 8192], unit: KiB, precision: range, where: Part 3}
  - {what: PlaFRIM's nodes, value: 40, precision: about, where: Part 3}
  - {what: EuLab's nodes, value: 16, precision: exact, where: Part 3}
  - {what: the networks of PlaFRIM and EuLab, value: [100, 400], unit: Gbit/s, precision: exact, where: Part 3}

claims:
  - name: slow-patterns-slow-others
    says: Some patterns are slow on their own, and also slow a checkpoint that runs beside them.
    where: Part 3
    note: >-
      Slow is read as under half the bandwidth of as many nodes with a file per process, and slowing as by over a
      tenth. The slides name no scale for this, but on one node the two sides would compete for cores, not storage.
    study: interference-patterns
    scale: &cluster {nodes: 2, bytes_per_rank: 256MiB}
    somewhere: true
    kind: ratio
    quantity: slowdown
    of: plain
    at: [{load: 3}, {load: 6}, {load: 7}]
    expect: {above: 1.1}
    also:
      - {kind: ratio, quantity: bandwidth, of: {role: load, condition: alone}, against: {load: 2}, expect: {below: 0.5}}

  - name: best-pattern-depends-on-load
    says: Which checkpoint pattern is best depends on the load.
    where: Part 3
    study: interference-patterns
    scale: *cluster
    kind: ranking
    best_varies: true
    of: [plain, "plain[files=shared]"]
    at: [{condition: alone}, {load: 0}, {load: 1}, {load: 2}, {load: 3}, {load: 4}, {load: 5}, {load: 6}, {load: 7}]

  - name: adaptive-checkpoints-pay
    says: Delaying a checkpoint, or changing its pattern, by what is known of the load could cut the time lost.
    where: Part 4
    not_testable: It is a proposal, with no result. The command simulate and the study adaptive explore it.

figures:
  - name: nodes
    title: A checkpoint beside its like on more nodes
    where: Part 3
    study: interference-nodes
    quantity: bandwidth
    mark: stacked
    of: &sides
      - {method: plain, label: checkpoint}
      - {method: plain, role: load, label: load}
      - {method: plain, condition: alone, label: checkpoint alone}
      - {role: load, condition: alone, label: load alone}
    at: [{load: 0}, {load: 1}, {load: 2}, {load: 3}]
  - name: patterns
    title: A checkpoint beside loads of several patterns
    where: Part 3
    study: interference-patterns
    quantity: bandwidth
    mark: stacked
    of: *sides
    at: [{load: 0}, {load: 2}, {load: 1}, {load: 3}, {load: 4}, {load: 6}, {load: 5}, {load: 7}]
