title: PDI, an approach to decouple I/O concerns from high-performance simulation codes
authors: [Corentin Roussel, Kai Keller, Mohamed Gaalich, Leonardo Bautista Gomez, Julien Bigot]
year: 2017
venue: preprint (hal-01587075)
machine: >-
  Curie (16 cores, 64 GB and an SSD a node) for the weak scaling and 1,024 nodes; Jureca (24 cores) for one node;
  Poincare (16 cores and hard disks) for 4 nodes; Nord (16 cores) for memory.

inconsistencies:
  - The checkpoint of "4398.0 TB" is 4.4 TB.
  - The checkpoint on one node is 520 MB in the caption of Figure 3 and 512 MB in the text; that on 4 nodes, 8.5 and 8.4 GB.
  - FTI keeps a rank of each node for itself, and needs four nodes. The mode staged is an analogue, and is not FTI.
  - PDI 1.12 has no transactions and no FTI plugin, and its decl_hdf5 plugin neither flushes nor takes MPI-IO hints.

values:
  - {what: GYSELA's source, value: 60000, unit: lines, precision: about, where: Section 4.1}
  - {what: "efficiency without I/O on 1.8 million threads", value: 91, unit: "%", precision: exact, where: Section 4.1}
  - {what: the field's share of memory, value: 25, unit: "%", precision: about, where: Section 4.1}
  - {what: the longest checkpoints, value: 1, unit: h, precision: at_most, where: Section 4.1}
  - {what: their share of the run, value: 10, unit: "%", precision: about, where: Section 4.1}
  - {what: "lines to go from native HDF5 to: itself (its total), native FTI, and PDI's decl'H5, HDF5 and FTI", value: [931, 895, 891, 885, 869], precision: exact, where: Table 1}
  - {what: "the same from native FTI", value: [895, 216, 199, 205, 189], precision: exact, where: Table 1}
  - {what: "the same from PDI's decl'H5", value: [891, 199, 238, 19, 5], precision: exact, where: Table 1}
  - {what: "the same from PDI's HDF5", value: [885, 205, 15, 242, 3], precision: exact, where: Table 1}
  - {what: "the same from PDI's FTI", value: [869, 189, 31, 33, 211], precision: exact, where: Table 1}
  - {what: code that two native strategies share, value: 2, unit: "%", precision: at_most, where: Section 4.2}
  - {what: code that a further strategy adds with PDI, value: [1, 10], unit: "%", precision: range, where: Section 4.2}
  - {what: "lines of code, and of data declarations, for all three plugins", value: [300, 160], precision: at_most, where: Section 4.2}
  - {what: "lines of data declarations to go from decl'H5 to: itself (its total), HDF5 and FTI", value: [150, 6, 1], precision: exact, where: Table 2}
  - {what: the same from HDF5, value: [3, 153, 1], precision: exact, where: Table 2}
  - {what: the same from FTI, value: [2, 6, 148], precision: exact, where: Table 2}
  - {what: "lines of strategy for decl'H5, HDF5, FTI, and FTI with HDF5", value: [12, 21, 9, 30], precision: exact, where: Table 3}
  - {what: lines of user code for the HDF5 strategy, value: 665, precision: exact, where: Table 3}
  - {what: "API functions to go from native HDF5 to: itself (its total), native FTI, and PDI's decl'H5, HDF5 and FTI", value: [24, 31, 30, 32, 31], precision: exact, where: Table 4}
  - {what: the same from native FTI, value: [31, 7, 13, 15, 14], precision: exact, where: Table 4}
  - {what: "the same from PDI's decl'H5", value: [30, 13, 6, 2, 2], precision: exact, where: Table 4}
  - {what: "the same from PDI's HDF5", value: [32, 15, 0, 8, 0], precision: exact, where: Table 4}
  - {what: "the same from PDI's FTI", value: [31, 14, 1, 1, 7], precision: exact, where: Table 4}
  - {what: nodes and cores of the memory test, value: [4, 64], precision: exact, where: Figure 1's caption}
  - {what: memory of FTI's own rank, value: 10, unit: MB, precision: at_most, where: Section 4.3.1}
  - {what: iterations and checkpoints of a run, value: [3, 2], precision: exact, where: Section 4.3.2}
  - {what: cores of the weak scaling, value: [64, 2048], precision: range, where: Section 4.3.2}
  - {what: its checkpoint a node, value: 8.6, unit: GB, precision: about, where: Section 4.3.2}
  - {what: its checkpoint in all, value: [34.3, 1100], unit: GB, precision: range, where: Section 4.3.2}
  - {what: nodes of the four use cases, value: [1, 1024, 1024, 4], precision: exact, where: Figure 3's caption}
  - {what: their cores, value: [24, 16384, 16384, 64], precision: exact, where: Figure 3's caption}
  - {what: their checkpoints, value: [0.52, 4400, 4400, 8.5], unit: GB, precision: exact, where: Figure 3's caption}
  - {what: the checkpoint on one node, value: 512, unit: MB, precision: exact, where: Section 4.3.3}
  - {what: "the checkpoint a node, on 1,024 and on 4 nodes", value: [4.3, 2.1], unit: GB, precision: about, where: Section 4.3.3}
  - {what: the checkpoint on 4 nodes, value: 8.4, unit: GB, precision: exact, where: Section 4.3.3}

studies:
  # Fitting shrinks all points of `strategies` alike. On its own, this one fits a laptop at its published size.
  strategies-one-node:
    description: A debugging run of 512 MiB on one node
    mesh: {r: 256, theta: 256, phi: 32, vpar: 32}
    ranks_per_node: 1
    points: [{mu: 1}]
    simulation: {steps: 3, checkpoint_every: 2, sweeps: 6}
    methods:
      - {method: sync, sets: all, label: new-files}
      - {method: sync, ghosts: pack, label: alternating}
      - {method: pdi, sets: all, label: new-files-by-pdi}
    rounds: 6

claims:
  - name: one-node-tie
    says: For 520 MB on one node, a run takes about as long with new files each time as with alternating ones.
    where: Section 4.3.3
    note: >-
      The paper leaves multilevel out here, since FTI needs four nodes. As in GYSELA, the steps must take longer than
      the two checkpoints: if they do not, raise simulation.sweeps.
    study: strategies-one-node
    may_change: simulation.sweeps
    given:
      - {kind: ratio, operation: simulation, of: new-files, against: {operation: write}, expect: {above: 4}}
    kind: ratio
    operation: simulation
    of: new-files
    against: alternating
    expect: {about: 1, margin: 1.2}

  - name: pdi-adds-no-time
    says: From 4 to 128 nodes, PDI adds no notable time to a run.
    where: Section 4.3.2
    study: strategies
    kind: ratio
    operation: simulation
    of: new-files-by-pdi
    against: new-files
    at: &weak [0, 1, 2, 3, 4, 5]
    expect: {below: 1.1}

  - name: pdi-adds-no-memory
    says: PDI adds no notable memory.
    where: Section 4.3.1
    note: Memory a rank does not depend on the number of ranks, once the field outweighs the libraries.
    study: strategies-one-node
    scale: {bytes_per_rank: 128MiB}
    kind: ratio
    quantity: peak_memory
    of: new-files-by-pdi
    against: new-files
    expect: {below: 1.1}

  - name: multilevel-fastest-at-1024
    says: For 4.4 TB on 1,024 nodes, multilevel checkpoints give the shortest run.
    where: Section 4.3.3
    note: The paper's nodes have SSDs.
    study: strategies
    kind: ranking
    operation: simulation
    of: multilevel
    against: [new-files, alternating, multilevel-then-hdf5]
    at: 7

  - name: alternating-fastest-portable
    says: There, if the last checkpoint must be portable, alternating HDF5 files beat multilevel followed by HDF5.
    where: Section 4.3.3
    study: strategies
    kind: ranking
    operation: simulation
    of: alternating
    against: multilevel-then-hdf5
    at: 7

  - name: multilevel-loses-on-hard-disks
    says: For 8.5 GB on 4 nodes with hard disks, multilevel checkpoints do not pay.
    where: Section 4.3.3
    note: A run does not record what node_local is. On faster storage, expect another verdict.
    study: strategies
    kind: ranking
    operation: simulation
    of: alternating
    against: multilevel
    at: 8

  - name: packing-beats-hyperslabs
    says: There, packing the field out of its ghost cells beats writing it through a memory hyperslab.
    where: Section 4.3.3
    note: The paper thinks the hyperslabs of that cluster's HDF5 version the likely cause.
    study: strategies
    kind: ranking
    operation: simulation
    of: alternating
    against: new-files
    at: 8

  - name: fewer-lines-of-code
    says: With PDI, a further strategy takes few lines of code and few API functions.
    where: Tables 1 to 4
    not_testable: No run measures lines of code.

figures:
  - {name: memory, title: Peak memory of a rank, where: Figure 1, study: strategies, quantity: peak_memory, of: &strategies [none, new-files, new-files-by-pdi, alternating, multilevel], at: 0}
  - {name: weak-scaling, title: Run time in weak scaling, where: Figure 2, study: strategies, operation: simulation, of: *strategies, at: *weak}
  - name: use-cases
    title: Run time in the use cases, over that with alternating files
    where: Figure 3
    study: strategies
    operation: simulation
    of: [new-files, new-files-by-pdi, alternating, multilevel, multilevel-then-hdf5]
    against: alternating
    at: [6, 7, 8]
