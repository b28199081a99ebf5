"""The kernel's input file: a job's trials, with what the file system says of itself on the job's node."""

import math
from typing import Any

from ckptlab.execution.job import Job, JobTrial, Shape
from ckptlab.site.allocation import job_id
from ckptlab.site.file_systems import file_system_of, get_block_size
from ckptlab.site.storage_classes import uses_page_cache


def build_kernel_input(
    job: Job, shape: Shape, trials: list[JobTrial], striping: dict[str, dict[str, Any]]
) -> dict[str, Any]:
    """`striping` has the striping in effect, by trial id."""
    system = file_system_of(job.scratch)
    cache = {"uses_page_cache": uses_page_cache(system.type)}
    # A FUSE client can hang when a file that several hosts write has been sized, and it reserves no space anyway.
    preallocate = not system.type.startswith("fuse")
    block_size = get_block_size(job.scratch)

    def describe_trial(trial: JobTrial) -> dict[str, Any]:
        alignment = math.lcm(trial.settings["alignment"], striping[trial.id].get("stripe_size", 1), block_size)
        # The plan knows only the requested stripe size, and `direct` pads its header and each block to this one.
        padding = 2 * shape.ranks * alignment if trial.method == "direct" and trial.disk_bytes else 0
        return trial.model_dump(mode="json") | {
            "settings": trial.settings | {"block_alignment": alignment, "preallocate": preallocate},
            "disk_bytes": trial.disk_bytes + padding,
            "load": trial.load and trial.load | cache,
        }

    context = {
        "allocation": job_id(job.scheduler),
        "filesystem": system.type,
        "mount_point": system.mount_point,
        "striping": {trial.id: striping[trial.id] for trial in trials},
    }
    return {
        **shape.kernel_input,
        **cache,
        "journal": str(job.journal),
        "scratch": str(job.scratch),
        "memory_per_node": job.partition.memory_per_node,
        "context": context,
        "trials": [describe_trial(trial) for trial in trials],
    }
