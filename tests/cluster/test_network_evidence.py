"""The rows against what the file server's network link really carried."""

import contextlib
import threading
import time
from collections import defaultdict
from datetime import datetime

import numpy as np
import pytest

from support.cluster_runs import (
    FILE_SYSTEMS,
    ONE_ALLOCATION,
    OPEN_MPI,
    SITE,
    get_site_changes,
    make_mesh,
    make_studies,
    read_rows,
    write_site,
)

# Slow enough that the link is the limit, also when other tests keep the cores busy.
BITS_PER_SECOND = 16_000_000
MIB_COUNT = 8


@contextlib.contextmanager
def watch_server(cluster):
    """Yields a function that gives the bytes that the server sent during a row."""
    samples, stopped = [], threading.Event()

    def sample_until_stopped():
        while not stopped.wait(0.01):
            samples.append((time.time(), cluster.server.get_sent_bytes()))

    def count_sent_bytes(row):
        times, counts = np.array(samples).T
        start = datetime.fromisoformat(row["time"]).timestamp()
        # The clock starts a few barriers after the row's time.
        first, last = np.searchsorted(times, [start, start + row["seconds"] + 0.2])
        return counts[last] - counts[first - 1]

    thread = threading.Thread(target=sample_until_stopped)
    thread.start()
    try:
        yield count_sent_bytes
    finally:
        stopped.set()
        thread.join()


@pytest.mark.parametrize("file_system", FILE_SYSTEMS)
def test_every_method_reports_the_rate_of_a_slow_link_and_reads_over_it(cluster, cluster_lab, file_system):
    best_ratios = defaultdict(float)

    def measure(study, methods):
        write_site(cluster_lab, cluster, file_system, **get_site_changes(study))
        with cluster.limit_links(BITS_PER_SECOND, cluster.server), watch_server(cluster) as count_sent_bytes:
            cluster_lab("run", cluster_lab.write("study.yaml", study | {"methods": methods}), *SITE)
        for row in read_rows(cluster_lab)[-2 * len(methods) :]:
            ratio, key = 8 * row["bandwidth_bytes_per_s"] / BITS_PER_SECOND, (row["method"], row["operation"])
            assert ratio < 1.1, key
            if row["operation"] == "read":
                assert (row["cached_fraction"], count_sent_bytes(row) >= row["bytes"]) == (0, True), key
                # ceph-fuse reads ahead into the other host's part of a shared file, which the link carries too.
                is_shared = file_system == "cephfs" and row["files"] == 1
                ratio *= count_sent_bytes(row) / row["bytes"] if is_shared else 1
            best_ratios[key] = max(best_ratios[key], ratio)

    for study in make_studies(MIB_COUNT).values():
        # A lost packet can idle the link for seconds, and the row is then rightly slower than the link.
        for _ in range(3):
            slow = [
                name for name in study["methods"] if min(best_ratios[name, "write"], best_ratios[name, "read"]) < 0.9
            ]
            if slow:
                measure(study, slow)
    assert not [node.name for node in cluster.nodes if "profiling.json" in node.run("ls", "/tmp")]
    assert best_ratios == pytest.approx(dict.fromkeys(best_ratios, 1), abs=0.1)


def test_a_read_from_the_writers_own_cache_is_never_recorded_as_cold(cluster, cluster_lab):
    study = ONE_ALLOCATION | {"mesh": make_mesh(MIB_COUNT), "points": [{}], "methods": ["sync", "direct"]}
    with watch_server(cluster) as count_sent_bytes:
        cluster_lab("run", cluster_lab.write("study.yaml", study), *SITE)
    reads = {row["method"]: row for row in read_rows(cluster_lab) if row["operation"] == "read"}
    assert reads["sync"]["cached_fraction"] is None
    # Direct I/O bypasses the client's cache.
    assert (reads["direct"]["cached_fraction"], count_sent_bytes(reads["direct"]) >= MIB_COUNT * 2**20) == (0, True)


@pytest.mark.parametrize("file_system", FILE_SYSTEMS)
def test_the_load_after_a_time_loop_comes_from_the_server(cluster, cluster_lab, file_system):
    write_site(cluster_lab, cluster, file_system)
    loop = {"methods": ["sync", "pacnt", "direct"], "simulation": {"steps": 3, "checkpoint_every": 1}}
    with watch_server(cluster) as count_sent_bytes:
        cluster_lab("run", cluster_lab.write("study.yaml", make_studies(8)["gysela"] | loop), *SITE)
    reads = [row for row in read_rows(cluster_lab) if row["operation"] == "read"]
    assert [(row["cached_fraction"], count_sent_bytes(row) >= row["bytes"]) for row in reads] == [(0, True)] * 3


@pytest.mark.parametrize("file_system", FILE_SYSTEMS)
def test_a_read_load_is_no_faster_than_the_servers_link(cluster, cluster_lab, file_system):
    write_site(cluster_lab, cluster, file_system)
    load = {"operation": "read", "ranks_per_node": 1, "block": "2MiB", "transfer_size": "256KiB", "alone_time": "2s"}
    study = make_studies(4)["plain"] | {"loads": [load]}
    with cluster.limit_links(BITS_PER_SECOND, cluster.server):
        cluster_lab("run", cluster_lab.write("study.yaml", study), *SITE, "--yes")
    (alone,) = [row for row in read_rows(cluster_lab) if (row["role"], row["condition"]) == ("load", "alone")]
    assert 0 < 8 * alone["bandwidth_bytes_per_s"] < 1.1 * BITS_PER_SECOND


def test_the_lock_files_of_open_mpi_are_not_counted(cluster, cluster_lab):
    write_site(cluster_lab, cluster, "glusterfs", **OPEN_MPI)
    cluster_lab("run", cluster_lab.write("study.yaml", make_studies(1)["gysela"]), *SITE)
    file_counts = {row["method"]: row["files"] for row in read_rows(cluster_lab) if row["operation"] == "write"}
    assert file_counts == {"sync": 2, "para": 1, "pacnt": 1, "par_r": 1, "direct": 2}
