"""Turns what the kernel reports of a time loop into rows. docs/resilience.md defines each."""

from statistics import fmean, median
from typing import Any

from ckptlab.execution.journal import Entry

_RECOVERY = {"operation": "recovery", "metric": "relaunches", "unit": "count"}
_AFTER_THE_WAIT = ("seconds", "close_seconds", "stall_seconds")


def unmeasured(operation: str, status: str, reason: str | None) -> Entry:
    return (_RECOVERY if operation == "recovery" else {"operation": operation}) | {"status": status, "reason": reason}


def recovery_row(story: dict[str, Any]) -> Entry:
    return _RECOVERY | {"value": len(story["crashes"]), "effective_settings": story}


def timing_rows(simulated: Entry, checked: Entry | None, steps_before_checkpoint: int) -> list[Entry]:
    checkpoints = simulated["checkpoints"]
    if simulated.get("load"):
        checkpoints = [each | {"load": window} for each, window in zip(checkpoints, simulated["load"], strict=True)]
    *earlier, last = checkpoints or [None]
    rows = [_checkpoint_row("write", earlier, simulated)] if earlier else []
    rows += [_checkpoint_row("final_write", [last], simulated)] if last else []
    steps = simulated["step_seconds"]
    loop = {"seconds": simulated["seconds"], "stall_seconds": max(0.0, simulated["seconds"] - sum(steps))}
    rows.append({"operation": "simulation", "step_seconds": steps} | loop)
    metrics = {
        "compute_slowdown": (fmean(steps) / median(steps[:steps_before_checkpoint]), "ratio"),
        "peak_memory": (simulated["peak_memory"], "bytes"),
        "extra_memory": (max(0, simulated["peak_memory"] - simulated["memory_before"]), "bytes"),
        **({"memcpy_seconds": (simulated["memcpy_seconds"], "s")} if "memcpy_seconds" in simulated else {}),
    }
    if earlier and "slack_seconds" in simulated["scene"]:
        metrics |= {key: (fmean(each[key] for each in earlier), "s") for key in ("delay_seconds", "probe_seconds")}
    for metric, (value, unit) in metrics.items():
        rows.append({"operation": "simulation", "metric": metric, "value": value, "unit": unit})
    rows = [row | {"time": simulated["time"], "start": simulated["start"]} for row in rows]
    return rows + ([checked["row"] | {"start": checked["start"]}] if checked else [])


def _checkpoint_row(operation: str, checkpoints: list[Entry], simulated: Entry) -> Entry:
    """The mean of the checkpoints: those of one loop are no independent samples."""
    wait = fmean(each["wait_seconds"] for each in checkpoints)
    row: Entry = {"operation": operation, "wait_seconds": wait}
    # The kernel's watch starts once the previous write has ended, but the computation stood still before.
    row |= {key: wait + fmean(each[key] for each in checkpoints) for key in _AFTER_THE_WAIT}
    row["stall_seconds"] += fmean(each["probe_seconds"] for each in checkpoints)
    if "load" in checkpoints[0]:
        row["load"] = [each["load"] for each in checkpoints]
    if "copy_seconds" in checkpoints[0]:
        row["copy_seconds"] = fmean(each["copy_seconds"] for each in checkpoints)
    for key in ("rank_seconds", "rank_close_seconds"):
        row[key] = [wait + fmean(times) for times in zip(*(each[key] for each in checkpoints), strict=True)]
    row["effective_settings"] = simulated["effective_settings"] | simulated["scene"]
    return row | {key: simulated[key] for key in ("bytes", "files")}
