"""When the clock stops, the data is on the servers: the writers' clients are killed, and another host reads it."""

import numpy as np
import pytest

from support import reference
from support.cluster_runs import FILE_SYSTEMS, SITE, get_site_changes, make_mesh, make_studies, write_site
from support.lab import wait_until

MIB_COUNT = 4
# At full speed a client sends everything before it can be killed, with or without fsync.
BITS_PER_SECOND = 20_000_000


def copy_after_client_crashes(cluster, lab, fault, file_system_name, study, **variables):
    """For each trial, a copy of its directory as a host that did not write it sees it."""
    file_system, mark = cluster.file_systems[file_system_name], lab.folder / "written"
    environment = fault("pause_after_write", "/ckptlab-2") | {"FAULT_MARK": str(mark)} | variables
    write_site(
        lab, cluster, file_system_name, environment, scheduler_options=["--nodelist=n1,n2"], **get_site_changes(study)
    )
    *writers, _, reader = cluster.nodes
    copies = []
    with cluster.limit_links(BITS_PER_SECOND):
        process = lab.start("run", lab.write("study.yaml", study), *SITE)
        for _ in study["methods"]:
            wait_until(lambda: mark.is_symlink() or process.poll() is not None, 600)
            assert mark.is_symlink(), process.communicate()
            for writer in writers:
                file_system.kill_client(writer)
            file_system.remount(*writers)
            copies.append(lab.folder / mark.readlink().name)
            reader.run("cp", "--recursive", mark.readlink(), copies[-1])
            mark.unlink()
        process.communicate()
    return copies


def holds_the_field(directory):
    assembled = reference.assemble(sorted(directory.glob("*.h5")), (MIB_COUNT, 32, 64, 64))
    return np.array_equal(assembled, reference.field(make_mesh(MIB_COUNT), 0, 1))


@pytest.mark.parametrize("file_system", FILE_SYSTEMS)
def test_every_hdf5_method_survives_a_crash_of_its_clients(cluster, cluster_lab, fault, file_system):
    study = make_studies(MIB_COUNT)["gysela"]
    copies = copy_after_client_crashes(cluster, cluster_lab, fault, file_system, study)
    outcomes = {copy.name.rpartition("-")[2]: holds_the_field(copy) for copy in copies}
    assert outcomes == dict.fromkeys(study["methods"], True)


def count_valid_bytes(directory, pattern="*.out"):
    """Each word of these workloads is a float32 from 1 to 2."""
    words = np.concatenate([np.fromfile(path, np.float32) for path in directory.glob(pattern)])
    return 4 * np.count_nonzero((words >= 1) & (words < 2))


@pytest.mark.parametrize("file_system", FILE_SYSTEMS)
@pytest.mark.parametrize("workload", ["gtc", "plain"])
def test_every_posix_method_survives_a_crash_of_its_clients(cluster, cluster_lab, fault, file_system, workload):
    (copy,) = copy_after_client_crashes(cluster, cluster_lab, fault, file_system, make_studies(MIB_COUNT)[workload])
    assert count_valid_bytes(copy) == MIB_COUNT * 2**20


@pytest.mark.parametrize("file_system", FILE_SYSTEMS)
def test_adios2_survives_a_crash_of_its_clients(cluster, cluster_lab, fault, file_system):
    (copy,) = copy_after_client_crashes(cluster, cluster_lab, fault, file_system, make_studies(MIB_COUNT)["adios2"])
    assert count_valid_bytes(copy, "data.*") == MIB_COUNT * 2**20
    assert all(any((copy / name).read_bytes()) for name in ("md.0", "md.idx", "mmd.0"))


def test_the_same_crash_loses_data_that_was_not_flushed(cluster, cluster_lab, fault):
    study = make_studies(4 * MIB_COUNT)["plain"]
    (copy,) = copy_after_client_crashes(cluster, cluster_lab, fault, "cephfs", study, FAULT_SKIPS_FLUSH="1")
    assert count_valid_bytes(copy) < 4 * MIB_COUNT * 2**20
