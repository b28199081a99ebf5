"""Has ReFrame run the kernel's build in a partition's environment."""

import os
from pathlib import Path

from ckptlab.errors import UserError
from ckptlab.execution.build import Build, BuildAnswer, BuildRequest, source_digest
from ckptlab.execution.lease import Lease
from ckptlab.execution.leftovers import clean_up_after
from ckptlab.execution.reframe_session import run_reframe
from ckptlab.site.redaction import find_secrets, redact_text
from ckptlab.site.site import Partition, Site
from ckptlab.storage import digest


def get_build_variable(partition: Partition) -> str:
    """The environment variable in which `--submit` passes the login node's build to its job.

    The job cannot find that build in the cache, whose key depends on compilers that a compute node may lack. If the
    partition or the kernel's sources change while the job is queued, so does the name.
    """
    return f"CKPTLAB_BUILD_{digest([source_digest(), partition.model_dump(mode='json')])}"


def build_for(site: Site, partition: Partition, lease: Lease, log: Path) -> Build:
    """What the partition's toolchain gives today, from the cache if nothing has changed."""
    if submitted := os.environ.get(get_build_variable(partition)):
        build = Build.model_validate_json(submitted)
        if not build.kernel.exists():
            raise UserError(
                f"This node does not see the kernel {build.kernel}, which --submit built. "
                "Set CKPTLAB_CACHE to a directory that the compute nodes share."
            )
        return build
    request = BuildRequest(partition=partition, answer=lease.temporary_folder / "build-answer.json")
    request.answer.unlink(missing_ok=True)
    request.write(request_file := lease.temporary_folder / "build-request.json")
    check = Path(__file__).with_name("build_check.py")
    complaint = run_reframe(check, request_file, site, partition, lease, log, queued=False)
    answer = BuildAnswer.read(request.answer) if request.answer.exists() else BuildAnswer()
    if answer.build is None:
        cause = answer.error or f"Its environment could not be set up: {complaint}"
        cause = redact_text(cause, find_secrets(site.model_dump(mode="json")))
        raise UserError(f"No kernel for partition {partition.name}. {cause}\nThe log is {log}")
    return answer.build


def build_outside_a_run(site: Site, partition: Partition, log: Path) -> Build:
    lease = Lease.for_this_process("local")
    lease.temporary_folder.mkdir(mode=0o700)
    try:
        return build_for(site, partition, lease, log)
    finally:
        clean_up_after(lease)
