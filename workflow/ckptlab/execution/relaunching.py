"""A trial with a time loop: it is relaunched after each crash, and then checked from its last checkpoint."""

import shutil
from typing import Any

from ckptlab.execution.faults import DAMAGE, damage
from ckptlab.execution.job import JobTrial
from ckptlab.execution.journal import Entry
from ckptlab.execution.kernel_starts import Kernel
from ckptlab.execution.loop_rows import recovery_row, timing_rows, unmeasured
from ckptlab.execution.scratch import KEPT, clean_trial
from ckptlab.study.study import Simulation
from ckptlab.units import counted

# The phases in which a crash leaves something to go back to.
_RESUMABLE = ("during time loop", "during read-back", "during restart")
_NO_VALID_SET = "no whole checkpoint"
_UNREADABLE_SET = "could not read the set"


class _TrialFailedError(Exception):
    pass


def run_time_loop(kernel: Kernel, trial: JobTrial, loop: Simulation) -> None:
    story: dict[str, Any] = {"crashes": [], "restarts": []}
    try:
        simulated = _simulate(kernel, trial, loop, story) if kernel.prepare(trial) else None
        checked = _check(kernel, trial) if simulated and trial.settings["mode"] != "none" else None
        if trial.fault and simulated and not story["crashes"]:
            raise _TrialFailedError("the fault did not strike")
        if simulated and kernel.job.keep:
            (trial.folder / KEPT).touch()
    except _TrialFailedError as failure:
        reason = str(failure)
        if _UNREADABLE_SET in reason:
            reason += f". Its sets may be intact, and are kept in {trial.folder}"
            (trial.folder / KEPT).touch()
        # Before the journal entry, since the journal may be on the disk that is full.
        _clean(kernel, trial, has_completed=False)
        lost = [unmeasured("recovery", "failed", reason)] if story["restarts"] or story["crashes"] else []
        kernel.end(trial.id, "failed", reason, lost)
        return
    except BaseException:
        _clean(kernel, trial, has_completed=False)
        raise
    _clean(kernel, trial, has_completed=True)
    if simulated and story["crashes"]:
        # A loop that was cut in two has no timing, however well it ended.
        reason = f"{story['crashes'][0]}; relaunched from step {story['restarts'][-1]['step']}, and ended right"
        kernel.end(trial.id, "ok" if trial.fault else "failed", reason, [recovery_row(story)])
    elif simulated:
        kernel.end(trial.id, "ok", None, timing_rows(simulated, checked, loop.checkpoint_every))


def _clean(kernel: Kernel, trial: JobTrial, *, has_completed: bool) -> None:
    clean_trial(trial.folder)
    shutil.rmtree(trial.local_folder, ignore_errors=True)
    # A kernel that completes its loop has cleaned every node itself.
    if trial.settings["mode"] == "staged" and not has_completed and kernel.job.nodes > 1:
        largest = max(kernel.job.first, kernel.job.restart, key=lambda shape: shape.nodes)
        kernel.run_on_all_ranks(largest, "rm", "-rf", "--", str(trial.local_folder))


def _simulate(kernel: Kernel, trial: JobTrial, loop: Simulation, story: dict[str, Any]) -> Entry | None:
    """The kernel's report, or None if the kernel has ended the trial as unavailable."""
    fault = trial.fault
    failure = kernel.start([trial], kernel.job.first, task="start", fault=fault and fault.for_the_kernel())
    while failure:
        has_no_set = _NO_VALID_SET in failure or _UNREADABLE_SET in failure or trial.settings["mode"] == "none"
        if has_no_set or not failure.startswith(_RESUMABLE) or len(story["crashes"]) == loop.relaunches:
            earlier = (
                f" (after {counted(len(story['crashes']), 'crash')}, the first {story['crashes'][0]})"
                if story["crashes"]
                else ""
            )
            raise _TrialFailedError(failure + earlier)
        story["crashes"].append(failure)
        lost = {}
        if fault and fault.kind in DAMAGE:
            story["damage"] = _damage(trial)
        elif fault and fault.kind == "lose_local":
            lost["lost_rank"] = fault.rank % kernel.job.restart.ranks
        fault = None
        failure = kernel.start([trial], kernel.job.restart, task="resume", fault=None, **lost)
        if restarted := kernel.journal().reports.get("restarted"):
            story["restarts"].append({key: restarted[key] for key in ("step", "level", "skipped")})
    return _report(kernel, trial, "simulated")


def _damage(trial: JobTrial) -> str:
    assert trial.fault
    try:
        return damage(trial.fault, trial.folder)
    except OSError, ValueError:
        raise _TrialFailedError("the simulation crashed before its fault was due") from None


def _check(kernel: Kernel, trial: JobTrial) -> Entry | None:
    shape = kernel.job.restart
    if failure := kernel.start([trial], shape, task="check", fault=None, warm_up=shape.small_workload):
        raise _TrialFailedError(failure)
    return _report(kernel, trial, "checked")


def _report(kernel: Kernel, trial: JobTrial, event: str) -> Entry | None:
    journal = kernel.journal()
    if event not in journal.reports and trial.id not in journal.ended:
        raise _TrialFailedError("the kernel ended early")
    return journal.reports.get(event)
