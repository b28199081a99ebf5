"""Ends whatever a lease's holder started, and frees its scratch space."""

import contextlib
import os
import shutil
import time

import psutil

from ckptlab.execution import lease as leases
from ckptlab.execution.job_tracking import JOB_ID_FILE
from ckptlab.execution.lease import Lease
from ckptlab.execution.scratch import clean_scratch
from ckptlab.processes import stop
from ckptlab.site.schedulers import get_scheduler
from ckptlab.site.schedulers.base import SUPERVISOR_EXIT_SECONDS


def clean_up_after(lease: Lease) -> None:
    granted = lease.is_granted()
    if lease.work and granted:
        # First, so that no supervisor records its kernel's end as a failure of the method.
        (lease.work / leases.FILE_NAME).unlink(missing_ok=True)
    # Again until none is left, since one of them may have been starting another.
    for _ in range(5):
        if not (processes := _started_by(lease)):
            break
        stop(processes)
    if lease.scheduler != "local":
        _cancel_jobs(lease)
    elif lease.holder_is_alive() is None and granted:
        time.sleep(SUPERVISOR_EXIT_SECONDS)
    shutil.rmtree(lease.temporary_folder, ignore_errors=True)
    # A later holder of the same run is using these folders by now, or has cleaned them.
    if not (lease.work and Lease.read(lease.work / leases.FILE_NAME)):
        for folder in filter(None, (*lease.scratch_folders, lease.local_folder)):
            clean_scratch(folder)


def _started_by(lease: Lease) -> list[psutil.Process]:
    found = []
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error, OSError):
            if process.pid != os.getpid() and process.environ().get(leases.MARKER) == lease.token:
                found.append(process)
    return found


def _cancel_jobs(lease: Lease) -> None:
    id_files = list(lease.work.glob(f"*/{JOB_ID_FILE}")) if lease.work else []
    get_scheduler(lease.scheduler).cancel_jobs(lease.job_name, [path.read_text() for path in id_files])
    for path in id_files:
        path.unlink(missing_ok=True)
