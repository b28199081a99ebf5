title: Checkpointing Optimisation to Prepare Future Exascale Plasma Turbulence Simulations
authors: [Méline Trochon, Julien Bigot, Virginie Grandgirard, Dorian Midou]
year: 2025
venue: IPDPSW (hal-05105811)
machine: >-
  Joliot-Curie, partition Rome: 2,286 nodes of 128 AMD cores, InfiniBand HDR100, and Lustre with a peak of 300 GB/s,
  used with stripe count 1 and 1 MB stripes. All methods ran through PDI, and each value is the mean of three runs.

inconsistencies:
  - Bandwidths are printed in Gb/s, but compared with a file system of 300 GB/s. They are read here as GB/s.
  - The tables' TB and 500 MB are TiB and 512 MiB.
  - 350 GB/s is above the file system's peak, and 2 TiB in 1.15 s is six times it, so some timings likely ended in a cache.
  - At stripe count 1, more files also means more storage targets, so the two effects cannot be told apart.
  - PAR_R is also spelt PARA_R.
  - The first strong point has 4 GiB a rank, past MPI's 2 GiB counts. The paper blames Slurm for para not running there.
  - The fourfold fall of the abstract names no study and no baseline.
  - The checkpoint of 1,173 s is a quarter of an iteration in II-B, and a quarter of the whole simulation in V.

values:
  - {what: fall in checkpoint time, value: 4, unit: times, precision: exact, where: Abstract}
  - {what: GYSELA's yearly use, value: 150, unit: million CPU hours, precision: exact, where: Section I}
  - {what: GYSELA's source, value: 60000, unit: lines, precision: about, where: Section II-B}
  - {what: a typical distribution function, value: 2, unit: TB, precision: about, where: Section II-B}
  - {what: "efficiency without I/O on CEA-HF, past 500,000 cores and at 729,088", value: [85, 63], unit: "%", precision: exact, where: Section II-B}
  - {what: nodes of that sweep, value: [1024, 5696], precision: range, where: Section II-B}
  - {what: "efficiency of I/O on 3,072 nodes of CEA-HF", value: 55, unit: "%", precision: exact, where: Section II-B}
  - {what: the largest checkpoint on CEA-HF, value: 13.2, unit: TB, precision: exact, where: Section II-B}
  - {what: its files, value: 24576, precision: exact, where: Section II-B}
  - {what: its duration, value: 1173, unit: s, precision: exact, where: Section II-B}
  - {what: the field's share of a rank's memory, value: 25, unit: "%", precision: about, where: Section II-B}
  - {what: "typical ranks, values of mu and ranks along theta", value: [10000, 60, 10], precision: about, where: Table I}
  - {what: one contiguous write of para, value: 1, unit: KB, precision: at_most, where: Table I}
  - {what: writes of para on a rank, value: 1000000, precision: about, where: Table I}
  - {what: "Rome's nodes and cores", value: [2286, 292608], precision: exact, where: Section IV-A}
  - {what: Rome's peak, value: 11.75, unit: PFlop/s, precision: exact, where: Section IV-A}
  - {what: memory of a node, value: 228, unit: GB, precision: exact, where: Section IV-A}
  - {what: "nodes of a rack, and racks of an islet", value: [96, 6], precision: exact, where: Section IV-A}
  - {what: the network's links, value: 100, unit: Gbit/s, precision: exact, where: Section IV-A}
  - {what: the file system's peak, value: 300, unit: GB/s, precision: exact, where: Section IV-A}
  - {what: "mesh along r, theta, phi and vpar", value: [512, 1024, 128, 128], precision: exact, where: Tables II to IV}
  - {what: "weak, 4 threads: ranks", value: [1024, 2048, 8192, 12288], precision: exact, where: Table II}
  - {what: "weak, 4 threads: nodes", value: [32, 64, 256, 384], precision: exact, where: Table II}
  - {what: "weak, 4 threads: values of mu", value: [8, 16, 64, 96], precision: exact, where: Table II}
  - {what: "weak, 4 threads: size", value: [0.5, 1, 4, 6], unit: TB, precision: exact, where: Table II}
  - {what: "weak: ranks along r and theta", value: [8, 16], precision: exact, where: Tables II and III}
  - {what: "weak: size a rank", value: 500, unit: MB, precision: about, where: Tables II and III}
  - {what: "sync at 1,024 ranks", value: 125, unit: GB/s, precision: about, where: Section IV-B, figure: weak-4-bandwidth, of: sync, at: 0}
  - {what: para, value: 25, unit: GB/s, precision: at_most, where: Section IV-B, figure: weak-4-bandwidth, of: para, at: [0, 1, 2, 3]}
  - {what: "pacnt at 12,288 ranks", value: 100, unit: GB/s, precision: about, where: Section IV-B, figure: weak-4-bandwidth, of: pacnt, at: 3}
  - {what: "par_r from 8,192 ranks", value: 150, unit: GB/s, precision: about, where: Section IV-B, figure: weak-4-bandwidth, of: par_r, at: [2, 3]}
  - {what: duration of para over pacnt, value: [4, 5], unit: times, precision: range, where: Section IV-B}
  - {what: "efficiency of pacnt at 12,288 ranks", value: 75, unit: "%", precision: exact, where: Section IV-B, figure: weak-4-efficiency, of: pacnt, at: 3}
  - {what: "files of sync, pacnt and par_r at 12,288 ranks", value: [12288, 96, 1536], precision: exact, where: Section IV-B}
  - {what: "weak, 16 threads: ranks", value: [1024, 2048, 4096, 8192], precision: exact, where: Table III}
  - {what: "weak, 16 threads: nodes", value: [128, 256, 512, 1024], precision: exact, where: Table III}
  - {what: "weak, 16 threads: values of mu", value: [8, 16, 32, 64], precision: exact, where: Table III}
  - {what: "weak, 16 threads: size", value: [0.5, 1, 2, 4], unit: TB, precision: exact, where: Table III}
  - {what: "fastest sync at 4,096 ranks", value: 1.15, unit: s, precision: exact, where: Section IV-C, figure: weak-16-duration, of: sync, at: 2, label: fastest}
  - {what: "slowest sync at 4,096 ranks", value: 35.12, unit: s, precision: exact, where: Section IV-C, figure: weak-16-duration, of: sync, at: 2, label: slowest}
  - {what: slowest over fastest, value: 30, unit: times, precision: about, where: Section IV-C}
  - {what: efficiency of pacnt, value: 100, unit: "%", precision: about, where: Section IV-C, figure: weak-16-efficiency, of: pacnt, at: [1, 2, 3]}
  - {what: "efficiency of par_r at 8,192 ranks", value: 80, unit: "%", precision: about, where: Section IV-C, figure: weak-16-efficiency, of: par_r, at: 3}
  - {what: pacnt, value: 80, unit: GB/s, precision: about, where: Section IV-C, figure: weak-16-bandwidth, of: pacnt, at: {label: no point named}}
  - {what: par_r, value: 350, unit: GB/s, precision: about, where: Section IV-C, figure: weak-16-bandwidth, of: par_r, at: {label: no point named}}
  - {what: files of pacnt, value: [8, 64], precision: range, where: Figure 6's caption}
  - {what: files of par_r, value: [128, 1024], precision: range, where: Figure 6's caption}
  - {what: "strong: ranks", value: [768, 1536, 3072, 6144], precision: exact, where: Table IV}
  - {what: "strong: nodes", value: [96, 192, 384, 768], precision: exact, where: Table IV}
  - {what: "strong: racks", value: [1, 2, 4, 8], precision: exact, where: Table IV}
  - {what: "strong: values of mu", value: 48, precision: exact, where: Table IV}
  - {what: "strong: ranks along r", value: [4, 8, 8, 8], precision: exact, where: Table IV}
  - {what: "strong: ranks along theta", value: [4, 4, 8, 16], precision: exact, where: Table IV}
  - {what: "strong: size a rank", value: [4, 2, 1, 0.5], unit: GB, precision: about, where: Table IV}
  - {what: "strong: size", value: 3, unit: TB, precision: exact, where: Table IV}
  - {what: "efficiency of sync at 6,144 ranks", value: 85, unit: "%", precision: exact, where: Section IV-D, figure: strong-efficiency, of: sync, at: 3}
  - {what: duration of para over the others, value: 4, unit: times, precision: at_least, where: Section IV-D}
  - {what: the checkpoint of the earlier tests, value: 1100, unit: s, precision: about, where: Section V}
  - {what: time that par_r saves against sync at the largest point, value: 50, unit: "%", precision: exact, where: Section V}
  - {what: the gain expected at larger scales, value: 12.5, unit: "%", precision: at_most, where: Section V}

claims:
  - name: file-counts
    says: sync makes a file for each rank, para and pacnt one for each mu, and par_r one for each mu and rank along theta.
    where: Table I
    note: A layout's file count does not depend on the machine.
    study: gysela-weak-4
    scale: {ranks: 8}
    kind: count
    quantity: files
    of: sync
    at: 1
    expect: {equals: ranks}
    also:
      - {kind: count, quantity: files, of: [para, pacnt], expect: {equals: mu}}
      - {kind: count, quantity: files, of: par_r, expect: {equals: [mu, ranks_theta]}}

  - name: pacnt-beats-para
    says: para takes 4 to 5 times as long as pacnt.
    where: Section IV-B
    study: gysela-weak-4
    kind: ratio
    of: para
    against: pacnt
    expect: {between: [4, 5], margin: 1.15}

  - name: sync-fastest-at-1024
    says: At 1,024 ranks, sync is the fastest.
    where: Section IV-B
    study: gysela-weak-4
    kind: ranking
    of: sync
    against: [para, pacnt, par_r]
    at: 0

  - name: par_r-trails-when-small
    says: At 1,024 and 2,048 ranks, par_r is slower than sync.
    where: Section IV-B
    study: gysela-weak-4
    kind: ranking
    of: sync
    against: par_r
    at: [0, 1]

  - name: par_r-leads-when-large
    says: At 8,192 and 12,288 ranks, par_r is faster than sync.
    where: Section IV-B
    study: gysela-weak-4
    kind: ranking
    of: par_r
    against: sync
    at: [2, 3]

  - name: pacnt-trails-at-12288
    says: At 12,288 ranks, pacnt is still slower than sync.
    where: Section IV-B
    study: gysela-weak-4
    kind: ranking
    of: sync
    against: pacnt
    at: 3

  - name: pacnt-keeps-75-percent
    says: At 12,288 ranks, pacnt keeps 75 % of its bandwidth per rank.
    where: Section IV-B
    study: gysela-weak-4
    kind: ratio
    quantity: efficiency
    of: pacnt
    at: 3
    expect: {about: 0.75, margin: 1.2}

  - name: par_r-loses-efficiency-faster
    says: par_r loses more of its efficiency than pacnt does.
    where: Section IV-B
    study: gysela-weak-4
    kind: ranking
    quantity: efficiency
    of: pacnt
    against: par_r
    at: 3

  - name: sync-spreads-30-fold
    says: At 4,096 ranks, the slowest of three runs of sync takes about 30 times as long as the fastest.
    where: Section IV-C
    note: Three runs fix a spread only roughly, hence the wide margin.
    study: gysela-weak-16
    rounds: 20
    kind: spread
    of: sync
    at: 2
    among: 3
    expect: {about: 30, margin: 5}

  - name: pacnt-is-steady
    says: The time of pacnt varies little from run to run, at every size.
    where: Section IV-C
    note: The paper gives no number. Little is read as under 1.5 between the slowest and fastest of three runs.
    study: gysela-weak-16
    rounds: 20
    kind: spread
    of: pacnt
    among: 3
    expect: {below: 1.5}

  - name: pacnt-keeps-100-percent
    says: With 8 ranks a node, the efficiency of pacnt stays near 100 %.
    where: Section IV-C
    study: gysela-weak-16
    kind: ratio
    quantity: efficiency
    of: pacnt
    at: [1, 2, 3]
    expect: {about: 1, margin: 1.2}

  - name: par_r-keeps-80-percent
    says: With 8 ranks a node, par_r has 80 % efficiency at 8,192 ranks.
    where: Section IV-C
    study: gysela-weak-16
    kind: ratio
    quantity: efficiency
    of: par_r
    at: 3
    expect: {about: 0.8, margin: 1.2}

  - name: para-4-times-slower
    says: In strong scaling, para takes at least 4 times as long as each other method.
    where: Section IV-D
    study: gysela-strong
    kind: ratio
    of: para
    against: [sync, pacnt, par_r]
    at: [1, 2, 3]
    expect: {at_least: 4}

  - name: para-levels-then-halves
    says: In strong scaling, the time of para stays level from 1,536 to 3,072 ranks, and then nearly halves.
    where: Section IV-D
    study: gysela-strong
    kind: trend
    of: para
    at: [1, 2]
    expect: {about: 1, margin: 1.25}
    also:
      - {kind: trend, of: para, at: [2, 3], expect: {about: 0.5, margin: 1.3}}

  - name: sync-dips-and-recovers
    says: In strong scaling, the efficiency of sync falls until 3,072 ranks, and is back at 85 % at 6,144.
    where: Section IV-D
    study: gysela-strong
    kind: ratio
    quantity: efficiency
    of: sync
    at: 3
    expect: {about: 0.85, margin: 1.2}
    also:
      - {kind: ratio, quantity: efficiency, of: sync, at: 2, expect: {below: 1}}
      - {kind: trend, quantity: efficiency, of: sync, at: [2, 3], expect: {above: 1}}

  - name: collectives-halve-level-fall
    says: In strong scaling, the times of pacnt and par_r halve, then stay level, then fall again.
    where: Section IV-D
    study: gysela-strong
    kind: trend
    of: [pacnt, par_r]
    at: [0, 1]
    expect: {about: 0.5, margin: 1.25}
    also:
      - {kind: trend, of: [pacnt, par_r], at: [1, 2], expect: {about: 1, margin: 1.25}}
      - {kind: trend, of: [pacnt, par_r], at: [2, 3], expect: {below: 1}}

  - name: par_r-halves-sync
    says: At the largest point, par_r takes half the time of sync.
    where: Section V
    note: No study is named. The largest point of all three is that of gysela-weak-4.
    study: gysela-weak-4
    kind: ratio
    of: par_r
    against: sync
    at: 3
    expect: {about: 0.5, margin: 1.25}

  - name: fourfold-fall
    says: The work cut checkpoint time fourfold.
    where: Abstract
    not_testable: It names no study and no baseline. The nearest testable claim is pacnt-beats-para.

figures:
  - {name: weak-4-duration, title: "Weak scaling, 32 ranks a node: duration", where: Figure 4, study: gysela-weak-4, of: &all [sync, para, pacnt, par_r]}
  - {name: weak-4-bandwidth, title: "Weak scaling, 32 ranks a node: bandwidth", where: Figure 4, study: gysela-weak-4, of: *all, quantity: bandwidth}
  - {name: weak-4-efficiency, title: "Weak scaling, 32 ranks a node: efficiency", where: Figure 5, study: gysela-weak-4, of: *all, quantity: efficiency, mark: lines}
  - {name: weak-16-duration, title: "Weak scaling, 8 ranks a node: duration", where: Figure 6, study: gysela-weak-16, of: &three [sync, pacnt, par_r]}
  - {name: weak-16-bandwidth, title: "Weak scaling, 8 ranks a node: bandwidth", where: Figure 6, study: gysela-weak-16, of: *three, quantity: bandwidth}
  - {name: weak-16-efficiency, title: "Weak scaling, 8 ranks a node: efficiency", where: Figure 7, study: gysela-weak-16, of: *three, quantity: efficiency, mark: lines}
  - {name: strong-duration, title: "Strong scaling: duration", where: Figure 8, study: gysela-strong, of: *all}
  - {name: strong-bandwidth, title: "Strong scaling: bandwidth", where: Figure 8, study: gysela-strong, of: *all, quantity: bandwidth}
  - {name: strong-efficiency, title: "Strong scaling: efficiency", where: Figure 9, study: gysela-strong, of: *all, quantity: efficiency, mark: lines}
