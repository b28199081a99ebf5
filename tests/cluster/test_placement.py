"""Real launchers put each rank on the requested host.

CKPTLAB_TEST_MPIRUNS lists more mpirun programs to try, such as Open MPI 4's and Intel MPI's, separated as in PATH.
"""

import os
import shlex
from collections import Counter
from pathlib import Path

import pytest

from ckptlab.execution.placement import add_placement
from ckptlab.processes import python
from ckptlab.site.default_toolchain import default_toolchain
from support.launch_jobs import create_job, create_site

LAUNCHERS = ["/usr/bin/srun", "/usr/bin/mpirun.mpich", f"{default_toolchain()}/bin/mpirun"]
LAUNCHERS += filter(None, os.environ.get("CKPTLAB_TEST_MPIRUNS", "").split(os.pathsep))


@pytest.mark.parametrize("launcher", LAUNCHERS)
@pytest.mark.parametrize(("ranks", "ranks_per_node", "expected"), [(2, 1, [1, 1]), (4, 2, [2, 2]), (5, 2, [2, 2, 1])])
def test_ranks_are_spread_evenly_over_part_of_an_allocation(
    cluster, tmp_path, launcher, ranks, ranks_per_node, expected
):
    site = create_site(tmp_path, partitions=cluster.describe_site()["partitions"][:1])
    job = create_job(site, tmp_path, ranks, ranks_per_node)
    program = Path(launcher).stem
    command = add_placement([program, "-n", str(ranks)], job, job.first)
    command[command.index(program)] = launcher
    script = [
        f"cd {shlex.quote(str(tmp_path))}",
        f"export PATH={Path(launcher).parent}:$PATH OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1",
        shlex.join(python("-m", "ckptlab.execution.placement", "job.json")),
        # Open MPI 5 sometimes hangs if its ranks exit at once.
        shlex.join([*command, "sh", "-c", "hostname; sleep 0.3"]),
    ]
    hosts = cluster.login.run("salloc", "--nodes=4", "--ntasks=8", "sh", "-ec", "\n".join(script)).split()
    assert sorted(Counter(hosts).values(), reverse=True) == expected
