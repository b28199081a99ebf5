"""Opens a run for a request: takes the locks, clears leftovers, and resumes or begins."""

import contextlib
import functools
import os
import shutil
import socket
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from importlib.metadata import version
from operator import itemgetter
from pathlib import Path
from typing import Any

from ckptlab.errors import UserError
from ckptlab.execution import lease as leases
from ckptlab.execution.build import source_digest
from ckptlab.execution.damaged_files import set_aside_damaged_files
from ckptlab.execution.heartbeat import send_heartbeats, wait_until_released
from ckptlab.execution.lease import Lease
from ckptlab.execution.leftovers import clean_up_after
from ckptlab.execution.lock import Lock
from ckptlab.execution.run import PLAN_FILE, Run
from ckptlab.execution.scratch import run_local_folder, run_scratch
from ckptlab.results.run_folder import RunFolder, run_folders, write_versioned
from ckptlab.site.file_systems import identity_of
from ckptlab.site.redaction import redact_site
from ckptlab.site.schedulers import get_scheduler
from ckptlab.storage import digest, replacing, slug
from ckptlab.study.plan import Plan
from ckptlab.study.planning import Request, make_plan
from ckptlab.units import counted

Notify = Callable[[str], None]


def _fingerprint(request: Request) -> str:
    """Of the request rather than the plan, since fitting depends on the free space of the moment."""
    return digest(
        [
            request.study.model_dump(mode="json"),
            request.site.model_dump(mode="json"),
            [request.max_nodes, request.max_scratch],
            [version("ckptlab"), source_digest()],
            socket.gethostname() if request.site.scheduler == "local" else None,
        ]
    )


def _list_runs(request: Request, results: Path) -> list[tuple[int, RunFolder]]:
    """The runs of this very request with their sequence numbers, oldest first. Names would depend on the clock."""
    fingerprint, study, runs = _fingerprint(request), slug(request.study.name), []
    for folder in run_folders(results.resolve()):
        with contextlib.suppress(UserError, OSError):
            if study in folder.name and (description := folder.description()).get("fingerprint") == fingerprint:
                runs.append((description.get("sequence", 0), folder))
    return sorted(runs, key=itemgetter(0))


def finished_run(request: Request, results: Path) -> RunFolder | None:
    newest = next((folder for _, folder in reversed(_list_runs(request, results))), None)
    return newest if newest and newest.table_file.exists() else None


def unfinished_run(request: Request, results: Path) -> tuple[RunFolder, Plan] | None:
    """Only the user's own, since another's work directory, jobs and scratch files are out of reach."""
    runs = (folder for _, folder in reversed(_list_runs(request, results)))
    folder = next((folder for folder in runs if folder.description_file.stat().st_uid == os.geteuid()), None)
    if folder is None or folder.table_file.exists():
        return None
    return folder, Plan.model_validate(folder.description()["plan"] | {"site": request.site})


def plan_ahead(request: Request, results: Path, *, resume: bool = True) -> tuple[RunFolder | None, Plan]:
    """The run that would be resumed, if any, and the plan that would be carried out."""
    return (unfinished_run(request, results) if resume else None) or (None, make_plan(request))


@contextlib.contextmanager
def open_run(request: Request, results: Path, notify: Notify, *, resume: bool = True) -> Iterator[Run]:
    # A study that cannot run is refused before anything is created or waited for.
    plan_ahead(request, results, resume=resume)
    if not request.allocation:
        get_scheduler(request.site.scheduler).check_submission(request.site, results)
    lease = Lease.for_this_process("local" if request.allocation else request.site.scheduler)
    locks = [Lock(identity) for identity in sorted({identity_of(folder) for folder in request.site.scratch})]

    notify_once = functools.cache(notify)

    def on_wait(holder: Lease) -> None:
        notify_once(f"Waiting: process {holder.pid} on {holder.host} is measuring the same file system.")

    def take(folder: RunFolder, plan: Plan) -> Run:
        nonlocal lease
        scratch = tuple(run_scratch(each, folder.name) for each in plan.site.scratch)
        local = run_local_folder(plan.site.node_local, folder.name)
        lease = lease.model_copy(update={"work": folder.work, "scratch_folders": scratch, "local_folder": local})
        for lock in locks:
            lock.update(lease)
        stack.enter_context(send_heartbeats(folder.work / leases.FILE_NAME))
        return _prepare(Run(folder, plan, lease))

    with contextlib.ExitStack() as stack:
        for lock in locks:
            stack.enter_context(lock.held(lease, on_wait, clean_up_after))
        try:
            lease.temporary_folder.mkdir(mode=0o700)
            run = None
            if resume and (unfinished := unfinished_run(request, results)):
                _take_over(unfinished[0], request, unfinished[1], notify_once)
                run = take(*unfinished)
                set_aside_damaged_files(run.folder, notify)
                if _build_is_unchanged(run):
                    notify(f"Resuming run {run.folder.name}: {counted(len(run.pending()), 'launch')} to go.")
                else:
                    notify(f"The kernel's build has changed since run {run.folder.name}, so this is a new run.")
                    clean_up_after(lease)
                    lease.temporary_folder.mkdir(mode=0o700)
                    run = None
            if run is None:
                plan = make_plan(request)
                run = take(RunFolder.named_anew(results.resolve(), plan.study.name), plan)
                write_versioned(run.folder.description_file, _description(request, run))
            yield run
        finally:
            clean_up_after(lease)
            for lock in locks:
                lock.release()
    if run.folder.table_file.exists():
        shutil.rmtree(run.folder.work, ignore_errors=True)


def _take_over(folder: RunFolder, request: Request, plan: Plan, notify: Notify) -> None:
    def refuse_if_alive(holder: Lease, is_alive: bool) -> None:
        if is_alive:
            raise UserError(f"Run {folder.name} is in progress, in process {holder.pid} on {holder.host}.")
        notify(f"Run {folder.name} was last worked on from {holder.host}. Checking whether it still is.")

    # The lock has dealt with this already, unless that run used another cache directory.
    wait_until_released(lease_file := folder.work / leases.FILE_NAME, refuse_if_alive)
    if earlier := Lease.read(lease_file):
        clean_up_after(earlier)
    if folder.table_file.exists():
        raise UserError(f"Run {folder.name} has just been finished by another process.")
    nodes = max(plan.allocation(point)[0] for point in plan.study.points)
    if request.allocation and nodes > request.allocation.nodes:
        raise UserError(
            f"Run {folder.name} needs {counted(nodes, 'node')}, and this allocation has "
            f"{request.allocation.nodes}. Ask for more, or begin a smaller run with --new."
        )


def _prepare(run: Run) -> Run:
    for folder in run.lease.scratch_folders:
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise UserError(f"Cannot write to the scratch folder {folder.parent}: {error.strerror}.") from None
    run.folder.logs.mkdir(parents=True, exist_ok=True)
    # Private, because it holds the site's commands and variables in full.
    run.folder.work.mkdir(mode=0o700, exist_ok=True)
    run.lease.write(run.folder.work / leases.FILE_NAME)
    with replacing(run.folder.work / PLAN_FILE) as temporary:
        temporary.write_text(run.plan.model_dump_json())
    return run


def _build_is_unchanged(run: Run) -> bool:
    return all(
        stored.identity == run.current_build(partition).identity
        for partition in run.plan.site.partitions
        if (stored := run.stored_build(partition))
    )


def _description(request: Request, run: Run) -> dict[str, Any]:
    return {
        "run": run.folder.name,
        "created": datetime.now(UTC).isoformat(),
        "ckptlab": version("ckptlab"),
        "fingerprint": _fingerprint(request),
        "sequence": 1 + max((number for number, _ in _list_runs(request, run.folder.path.parent)), default=0),
        "launches": run.plan.launch_count,
        "plan": run.plan.model_dump(mode="json") | {"site": redact_site(run.plan.site.model_dump(mode="json"))},
        "study_as_asked": (request.as_first_asked or request.study.model_dump(mode="json"))
        if run.plan.changes
        else None,
    }
