title: "Data Management Challenges of Exascale Scientific Simulations: A Case Study with the Gyrokinetic Toroidal Code and ADIOS"
authors: [Lipeng Wan, Kshitij V. Mehta, Scott A. Klasky, Matthew Wolf, H. Y. Wang, W. H. Wang, J. C. Li, Zhihong Lin]
year: 2019
machine: "Summit: about 4,600 nodes, used with 6 ranks each, and GPFS with about 2.5 TB/s for sequential I/O."

inconsistencies:
  - Table 1 gives only ranges of size, and the metadata tests none at all, so the sizes in the studies are ours.
  - The 32,000 field files of Table 2 are read as 32 planes times 1,000 outputs.
  - Table 1 has a snapshot an hour and field data at every step, but Table 2 has 10,000 snapshots in 10,000 steps.
  - The file system's peak is 2.2 TB/s in the introduction, below the 2.27 TB/s measured. Later it is 2.5 TB/s.

values:
  - {what: Summit's peak, value: 200, unit: PFlop/s, precision: about, where: Section Summit}
  - {what: Summit's nodes, value: 4600, precision: about, where: Section Summit}
  - {what: "a node's main memory and GPU memory", value: [512, 96], unit: GB, precision: exact, where: Section Summit}
  - {what: a node's non-volatile memory, value: 1.6, unit: TB, precision: exact, where: Section Summit}
  - {what: storage servers, value: 77, precision: exact, where: Section Summit}
  - {what: the file system's capacity, value: 250, unit: PB, precision: exact, where: Section Summit}
  - {what: "the file system's peak, sequential and random", value: [2.5, 2.2], unit: TB/s, precision: about, where: Section Summit}
  - {what: a project's quota, value: 100, unit: TB, precision: exact, where: Introduction}
  - {what: a checkpoint of Chimera on Titan, value: 160, unit: TB, precision: exact, where: Introduction}
  - {what: writing a petabyte near the peak, value: 500, unit: s, precision: at_least, where: Introduction}
  - {what: "a trillion particle pushes on 928 nodes", value: 2, unit: s, precision: exact, where: Section Gyrokinetic Toroidal Code}
  - {what: variables of diagnostics and of a snapshot, value: [50, 100], precision: range, where: Table 1}
  - {what: "variables of checkpoint, restart, field and particle data", value: 20, precision: at_most, where: Table 1}
  - {what: ranks and steps of the file count, value: [3072, 10000], precision: exact, where: Table 2}
  - what: files with POSIX
    value: [1, 1, 1, 10000, 32000, 3072, 3072]
    unit: files
    precision: exact
    where: Table 2
    figure: files
    of: posix
    at: &streams [{stream: equilibrium}, {stream: data1d}, {stream: history}, {stream: snapshot}, {stream: field}, {stream: restart1}, {stream: restart2}]
  - what: files with ADIOS and 4 writers a node
    value: [1, 1, 1, 1, 2048, 2048, 2048]
    unit: files
    precision: exact
    where: Table 2
    figure: files
    of: &four {method: "adios2[writers_per_node=4]", label: 4 writers a node}
    at: *streams
  - {what: "all files, with POSIX and with ADIOS", value: [50000, 6000], precision: about, where: Section Data Management}
  - {what: time of a snapshot with POSIX over ADIOS, value: 50, unit: times, precision: exact, where: Section Data Management, figure: snapshot-gain, of: posix, at: 0}
  - {what: "nodes, ranks a node, steps and checkpoints of the checkpoint test", value: [512, 6, 5000, 50], precision: exact, where: Section Data Management}
  - {what: a checkpoint, value: 2.6, unit: TB, precision: exact, where: Section Data Management}
  - what: peak with 6 writers a node
    value: 2.27
    unit: TB/s
    precision: exact
    where: Section Data Management
    figure: writers
    of: adios2
    at: &six {method: "adios2[writers_per_node=6]", label: 6 writers a node}
    label: peak
  - {what: mean with 6 writers a node, value: 1.1, unit: TB/s, precision: exact, where: Section Data Management, figure: writers, of: adios2, at: *six, label: mean}
  - {what: mean with 4 writers a node, value: 1.5, unit: TB/s, precision: exact, where: Section Data Management, figure: writers, of: adios2, at: *four, label: mean}
  - {what: "nodes, ranks a node and steps of the metadata test", value: [64, 6, 100], precision: exact, where: Section Metadata Optimizations}

claims:
  - name: file-counts
    says: 10,000 steps on 3,072 ranks make 48,147 files with POSIX, and 6,148 with 4 ADIOS writers a node.
    where: Table 2
    study: gtc-files
    kind: count
    quantity: files
    of: posix
    expect: {equals: 48147}
    also:
      - {kind: count, quantity: files, of: *four, expect: {equals: 6148}}

  - name: file-formula
    says: POSIX makes a file for each snapshot and a restart file for each rank; ADIOS makes one, and one for each writer.
    where: Table 2
    note: This is the rule behind the table, and does not depend on the machine.
    study: gtc-files
    scale: {ranks_per_node: 5}
    kind: count
    quantity: files
    of: {method: posix, stream: snapshot}
    expect: {equals: steps}
    also:
      - {kind: count, quantity: files, of: [{method: posix, stream: restart1}, {method: posix, stream: restart2}], expect: {equals: ranks}}
      - {kind: count, quantity: files, of: *four, at: {stream: snapshot}, expect: {equals: 1}}
      - {kind: count, quantity: files, of: *four, at: [{stream: restart1}, {stream: restart2}], expect: {equals: [4, nodes]}}

  - name: appending-50-times-faster
    says: Appending snapshots to one file is 50 times as fast as making a file for each.
    where: Figure 1
    note: The paper does not give the snapshot's size, hence the wide margin.
    study: gtc-snapshots
    kind: ratio
    of: posix
    against: adios2
    expect: {about: 50, margin: 2}

  - name: four-writers-beat-six
    says: For a checkpoint of 2.6 TB, 4 writers a node have a higher mean bandwidth than 6.
    where: Figure 2
    note: The paper's means are 1.5 and 1.1 TB/s.
    study: gtc-writers
    kind: ranking
    quantity: bandwidth
    of: *four
    against: *six

  - name: four-writers-vary-less
    says: The bandwidth varies less with 4 writers a node than with 6.
    where: Figure 2
    study: gtc-writers
    rounds: 20
    kind: spread
    quantity: bandwidth
    of: *four
    against: *six
    expect: {below: 1}

  - name: six-writers-peak
    says: With 6 writers a node, the best checkpoint reaches 2.27 TB/s.
    where: Figure 2
    not_testable: It is an absolute bandwidth of Summit, and the best of 50 has no interval.

  - name: metadata-dominates-small-outputs
    says: For a small output, metadata takes most of the write time.
    where: Figure 3
    study: gtc-metadata
    kind: ratio
    quantity: metadata_seconds
    of: &bp3 {method: "adios2[engine=BP3]", label: BP3}
    against: {quantity: duration}
    at: 0
    expect: {above: 0.5}

  - name: metadata-time-flat-in-size
    says: The time for metadata does not grow with the size of the data.
    where: Figure 3
    note: It includes waiting for the other ranks, which depends on the machine.
    study: gtc-metadata
    kind: trend
    quantity: metadata_seconds
    of: *bp3
    at: [0, 1, 2]
    expect: {about: 1, margin: 1.5}

  - name: metadata-size-flat-in-size
    says: The amount of metadata does not grow with the size of the data.
    where: Figure 3
    note: This is a property of the format.
    study: gtc-metadata
    scale: {bytes_per_rank: 256KiB}
    kind: trend
    quantity: metadata_bytes
    of: *bp3
    at: [0, 1, 2]
    expect: {about: 1, margin: 1.1}

  - name: metadata-grows-with-variables
    says: Both the time for metadata and its amount grow with the number of variables.
    where: Figure 4
    note: One rank merges an entry for each variable of each rank, on any machine.
    study: gtc-metadata
    scale: {ranks: 2}
    kind: trend
    quantity: metadata_seconds
    of: *bp3
    at: [3, 4]
    expect: {above: 1}
    also:
      - {kind: trend, quantity: metadata_bytes, of: *bp3, expect: {above: 1}}

  - name: metadata-linear-in-writers
    says: The time for metadata grows about in proportion to the ranks that write.
    where: Figure 5
    study: gtc-metadata
    kind: trend
    quantity: metadata_seconds
    of: *bp3
    against: {quantity: ranks}
    at: [5, 6, 0]
    expect: {about: 1, margin: 1.5}

  - name: bp3-grows-per-step
    says: With BP3, a step costs more the more steps came before it.
    where: Figure 6
    note: BP3 rebuilds its whole index at each step, on any machine. Growth must pass the margin of bp4-flat-per-step.
    study: gtc-metadata
    scale: {steps: 400}
    kind: ratio
    quantity: step_growth
    of: *bp3
    at: 7
    expect: {above: 1.5}

  - name: bp4-flat-per-step
    says: With BP4, a step costs the same however many came before it.
    where: Figure 7
    note: BP4 only appends to its index, on any machine.
    study: gtc-metadata
    scale: {steps: 400}
    kind: ratio
    quantity: step_growth
    of: &bp4 {method: "adios2[engine=BP4]", label: BP4}
    at: 7
    expect: {about: 1, margin: 1.5}

figures:
  - {name: files, title: Files of each output, where: Table 2, study: gtc-files, quantity: files, of: [posix, *four], at: *streams}
  - {name: snapshots, title: Time of a snapshot, where: Figure 1, study: gtc-snapshots, of: [posix, adios2], against: {quantity: steps}}
  - {name: snapshot-gain, title: "A file for each snapshot, against appending", where: Figure 1, study: gtc-snapshots, of: posix, against: adios2}
  - name: writers
    title: Checkpoint bandwidth against writers a node
    where: Figure 2
    study: gtc-writers
    quantity: bandwidth
    of: {label: adios2}
    at:
      - {method: "adios2[writers_per_node=1]", label: 1 writer a node}
      - {method: "adios2[writers_per_node=2]", label: 2 writers a node}
      - {method: "adios2[writers_per_node=3]", label: 3 writers a node}
      - *four
      - *six
  - name: data-size
    title: Write time and metadata time of BP3 against the size of the data
    where: Figure 3
    study: gtc-metadata
    of: [{method: "adios2[engine=BP3]", label: whole write}, {method: "adios2[engine=BP3]", quantity: metadata_seconds, label: metadata}]
    at: [0, 1, 2]
  - {name: variables, title: Metadata time against variables, where: Figure 4, study: gtc-metadata, quantity: metadata_seconds, of: *bp3, at: [3, 0, 4]}
  - {name: ranks, title: Metadata time against the ranks that write, where: Figure 5, study: gtc-metadata, quantity: metadata_seconds, of: *bp3, at: [5, 6, 0]}
  - {name: steps, title: Metadata time a step against steps, where: Figures 6 and 7, study: gtc-metadata, quantity: metadata_seconds, of: [*bp3, *bp4], against: {quantity: steps}, at: [0, 7]}
