"""The built-in site `local`: this machine, with no scheduler."""

import os
from pathlib import Path

import psutil

from ckptlab.site.default_toolchain import default_toolchain
from ckptlab.site.site import Partition, Site
from ckptlab.units import GIB

MOST_RANKS_ON_SMALL_MACHINE = 64
CPU_DIRECTORY = Path("/sys/devices/system/cpu")


def _open_mpi_on_one_machine() -> dict[str, str]:
    """As variables, which other MPIs ignore, and which Open MPI 4 and 5 both accept."""
    settings = {
        "OMPI_MCA_pml": "ob1",
        "OMPI_MCA_btl": "^tcp,openib,ofi,uct,usnic",
        # Ranks that spin would punish the collective methods when there are more ranks than cores.
        "OMPI_MCA_mpi_yield_when_idle": "1",
        "OMPI_MCA_rmaps_base_oversubscribe": "1",
        "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    }
    if os.geteuid() == 0:
        settings |= {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
    return settings


def _memory() -> int:
    total: int = psutil.virtual_memory().total
    limit = Path("/sys/fs/cgroup/memory.max")
    if limit.exists() and (text := limit.read_text().strip()).isdecimal():
        return min(total, int(text))
    return total


def _count_cores() -> int:
    """The physical cores among the hardware threads that this process may use."""
    paths = [CPU_DIRECTORY / f"cpu{cpu}/topology/thread_siblings_list" for cpu in os.sched_getaffinity(0)]
    return len({path.read_text() if path.exists() else path for path in paths})


def local_site() -> Site:
    cores = _count_cores()
    machine = Partition(
        name="default",
        nodes=1,
        cores_per_node=cores,
        memory_per_node=_memory(),
        max_ranks_per_node=max(len(os.sched_getaffinity(0)), MOST_RANKS_ON_SMALL_MACHINE),
    )
    return Site(
        name="local",
        scheduler="local",
        toolchain="default" if default_toolchain() else "cmake",
        environment=_open_mpi_on_one_machine(),
        scratch=(Path("scratch"),),
        scratch_budget=2 * GIB,
        time_budget=90,
        bandwidth_per_node=2 * GIB,
        partitions=(machine,),
    ).with_inheritance()
