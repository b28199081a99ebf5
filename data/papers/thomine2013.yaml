title: An asynchronous writing method for restart files in the GYSELA code in prevision of exascale systems
authors: [Olivier Thomine, Julien Bigot, Virginie Grandgirard, Guillaume Latu, Chantal Passeron, Fabien Rozar]
year: 2013
venue: "ESAIM: Proceedings 43 (doi:10.1051/proc/201343007)"
machine: "HELIOS at Rokkasho: a Bullx B510 with 70,560 cores, 16 a node, and about 20 GB/s to its file system."

inconsistencies:
  - The mesh gives 1 GiB a node, the tables 1.125 GiB, and one sentence 175 MB a file.
  - The sizes of Table 2 are GiB, and its bandwidths decimal GB/s (18.0 GiB in 5.23 s is 3.7 GB/s).
  - The mesh sizes of Table 1 do not double from 17.0 G to 36.1 G, as the nodes do.
  - The percentages of the run time depend on GYSELA's solver, for which a stencil stands in here.
  - Equation 7 minimises equation 6 only with the factor 1/2 that the text gives and the third printed term lacks.
  - >-
    In equation 5, s is the probability of failure, not of success: 100,000 nodes give 2.7 s at 0.1, and 143 s at 0.9.
    Their mean time to a first failure is 56.7 s, if every node is new. In a steady state one fails every 1,457 s.

values:
  - {what: "time between minor errors on 100,000 Blue Gene nodes", value: 8, unit: h, precision: about, where: Section 1}
  - {what: time between severe crashes there, value: [7, 10], unit: d, precision: range, where: Section 1}
  - {what: time between crashes expected at exascale, value: [3, 26], unit: min, precision: range, where: Section 1}
  - {what: Weibull scale of a node's life, value: 4, unit: years, precision: exact, where: Section 2}
  - {what: Weibull shape, value: 0.78, precision: exact, where: Section 2}
  - {what: "time between crashes on 100,000 nodes", value: 1, unit: min, precision: about, where: Section 2}
  - {what: the copy's share of the run time, value: 0.3, unit: "%", precision: about, where: Section 3.1}
  - {what: the field's memory with its copy, value: 2, unit: times, precision: exact, where: Section 3.1}
  - {what: HELIOS's cores, value: 70560, precision: exact, where: Section 4}
  - {what: HELIOS's peak, value: 1.52, unit: PFlop/s, precision: exact, where: Section 4}
  - {what: the file system's bandwidth, value: 20, unit: GB/s, precision: about, where: Section 4}
  - {what: "mesh a node along r, theta, phi and vpar", value: [128, 128, 128, 64], precision: exact, where: Section 4}
  - {what: points a node, value: 134, unit: million, precision: about, where: Section 4}
  - {what: a restart file, value: 1.12, unit: GB, precision: exact, where: Section 4}
  - {what: "a restart file, in the text on Table 2", value: 175, unit: MB, precision: about, where: Section 4}
  - {what: "iterations, iterations between checkpoints, and checkpoints", value: [10, 4, 2], precision: exact, where: Section 4}
  - {what: "growth of the run time from 16 to 2,048 nodes, with no, asynchronous and blocking checkpoints", value: [55, 55, 115], unit: "%", precision: about, where: Section 4}
  - {what: size at which bandwidth saturates, value: 1, unit: TB, precision: about, where: Section 4}
  - {what: mesh size, value: [2.1, 4.3, 8.5, 17.0, 36.1, 68.2, 136.4, 272.7], unit: G points, precision: exact, where: Table 1}
  - {what: nodes, value: [16, 32, 64, 128, 256, 512, 1024, 2048], precision: exact, where: Table 1}
  - {what: cores, value: [256, 512, 1024, 2048, 4096, 8192, 16384, 32768], precision: exact, where: Tables 1 and 2}
  - {what: size on 16 to 512 nodes, value: [18.0, 36.0, 72.0, 143.9, 287.8, 575.7], unit: GB, precision: exact, where: Tables 1 and 2}
  - {what: "size on 1,024 and 2,048 nodes", value: [1.1, 2.3], unit: TB, precision: exact, where: Tables 1 and 2}
  - what: longest blocking write
    value: [5.23, 5.48, 6.91, 8.96, 13.66, 28.14, 51.27, 119.73]
    unit: s
    precision: exact
    where: Table 2
    figure: write-time
    of: &blocking {method: sync, mode: blocking, label: blocking}
    at: &every [0, 1, 2, 3, 4, 5, 6, 7]
  - what: longest asynchronous write
    value: [7.30, 6.23, 20.33, 10.19, 15.83, 23.77, 103.98, 125.68]
    unit: s
    precision: exact
    where: Table 2
    figure: write-time
    of: &async {method: sync, mode: async, label: async}
    at: *every
  - {what: blocking bandwidth, value: [3.7, 7.0, 11.1, 17.2, 22.6, 21.9, 24.0, 20.6], unit: GB/s, precision: exact, where: Table 2, figure: bandwidth, of: *blocking, at: *every}
  - {what: asynchronous bandwidth, value: [2.6, 6.2, 3.8, 15.1, 19.5, 25.9, 11.9, 19.6], unit: GB/s, precision: exact, where: Table 2, figure: bandwidth, of: *async, at: *every}
  - {what: highest blocking and asynchronous bandwidth, value: [24.0, 25.9], unit: GB/s, precision: exact, where: Table 2}

studies:
  # Fitting can leave `async-restart` with a field no larger than the libraries' own buffers.
  async-memory:
    description: The memory that one rank needs to write asynchronously
    mesh: {r: 128, theta: 128, phi: 64, vpar: 32}
    points: [{mu: 1}]
    simulation: {steps: 2, checkpoint_every: 1}
    methods: [{method: sync, mode: async}]
    rounds: 3

claims:
  - name: every-crash-recovered
    says: With two alternating sets and checksums, every crash ends in a correct, automatic restart.
    where: Section 5
    note: This is a property of the protocol, whatever the machine. Each kind of fault is tried at each point.
    study: crash-recovery
    scale: any
    kind: count
    quantity: unrecovered
    of: *async
    expect: {equals: 0}

  - name: copy-doubles-memory
    says: Writing asynchronously takes as much memory again as the field.
    where: Section 3.1
    note: Memory a rank does not depend on the number of ranks, once the field outweighs the libraries' buffers.
    study: async-memory
    scale: {bytes_per_rank: 128MiB}
    kind: ratio
    quantity: extra_memory
    of: *async
    against: {quantity: bytes_per_rank}
    expect: {about: 1, margin: 1.2}

  - name: async-scales-like-none
    says: From 16 to 2,048 nodes, the run time grows as much with asynchronous checkpoints as with none.
    where: Section 4
    note: &outlast >-
      The last checkpoint blocks in both modes, and is left out. As in GYSELA, the steps between two checkpoints must
      outlast a write: if they do not, raise simulation.sweeps.
    study: async-restart
    may_change: simulation.sweeps
    given: &long-steps
      - {kind: ratio, operation: simulation, of: none, against: {method: sync, mode: blocking, operation: write}, at: 7, expect: {above: 2}}
    kind: trend
    quantity: duration_before_last
    of: *async
    against: none
    at: [0, 7]
    expect: {about: 1, margin: 1.15}

  - name: blocking-scales-worse
    says: From 16 to 2,048 nodes, the run time grows more with blocking checkpoints than with none or asynchronous ones.
    where: Section 4
    note: *outlast
    study: async-restart
    may_change: simulation.sweeps
    given: *long-steps
    kind: trend
    quantity: duration_before_last
    of: *blocking
    against: [none, *async]
    at: [0, 7]
    expect: {above: 1}

  - name: async-runs-like-none
    says: On 2,048 nodes, a run takes about as long with asynchronous checkpoints as with none, and longer with blocking ones.
    where: Section 4
    note: *outlast
    study: async-restart
    may_change: simulation.sweeps
    given: *long-steps
    kind: ratio
    quantity: duration_before_last
    of: *async
    against: none
    at: 7
    expect: {about: 1, margin: 1.15}
    also:
      - {kind: ranking, quantity: duration_before_last, of: *async, against: *blocking}

  - name: copy-time-constant
    says: The copy takes the same time on any number of nodes.
    where: Section 4
    study: async-restart
    may_change: simulation.sweeps
    kind: trend
    quantity: copy
    of: *async
    at: [0, 3, 7]
    expect: {about: 1, margin: 1.25}

  - name: bandwidths-of-one-order
    says: Asynchronous and blocking writes reach bandwidths of the same order.
    where: Section 4
    note: The margin is half an order of magnitude. The widest gap in Table 2 is 2.9.
    study: async-restart
    may_change: simulation.sweeps
    kind: ratio
    quantity: bandwidth
    of: *async
    against: *blocking
    expect: {about: 1, margin: 3.2}

  - name: bandwidth-saturates
    says: By about 1 TB the bandwidth has saturated, so twice the nodes add none.
    where: Section 4
    note: In Table 2 the blocking bandwidth changes by a factor of 0.86 there.
    study: async-restart
    may_change: simulation.sweeps
    kind: trend
    quantity: bandwidth
    of: *blocking
    at: [6, 7]
    expect: {about: 1, margin: 1.3}

  - name: growth-percentages
    says: The run time grows by 55 % with no or asynchronous checkpoints, and by 115 % with blocking ones.
    where: Section 4
    not_testable: These depend on GYSELA's solver. async-scales-like-none and blocking-scales-worse test their order.

  - name: copy-share
    says: The copy takes about 0.3 % of the run.
    where: Section 3.1
    not_testable: The share depends on GYSELA's solver, for which a stencil stands in.

figures:
  - {name: run-time, title: Run time, where: Figure 4, study: async-restart, operation: simulation, of: &modes [none, *blocking, *async], mark: lines}
  - {name: efficiency, title: Relative efficiency of the run, where: Figure 5, study: async-restart, operation: simulation, quantity: efficiency, of: *modes, mark: lines}
  - {name: copy, title: Time of the copy, where: Figure 6, study: async-restart, quantity: copy, of: *async, mark: lines}
  - {name: bandwidth, title: Bandwidth of a checkpoint, where: Figure 7, study: async-restart, quantity: bandwidth, of: [*blocking, *async], mark: lines}
  - {name: write-time, title: Duration of a checkpoint, where: Table 2, study: async-restart, of: [*blocking, *async], mark: lines}
