"""Turns a finished launch's journal into its record: the rows of the table, and where they came from."""

import time
from datetime import UTC, datetime
from statistics import median
from typing import Any

from ckptlab.execution.build import Build
from ckptlab.execution.job import Job
from ckptlab.execution.journal import Entry, Journal
from ckptlab.execution.load_rows import with_load_rows
from ckptlab.execution.loop_rows import unmeasured
from ckptlab.results.columns import COLUMNS
from ckptlab.site.file_systems import file_system_of
from ckptlab.storage import canonical, digest
from ckptlab.study.effective_defaults import format_row_settings
from ckptlab.study.loads import load_columns
from ckptlab.study.plan import Launch, Plan, Trial
from ckptlab.study.variants import NO_CHECKPOINTS

_MEASURED = (
    *("bytes", "files", "seconds", "close_seconds", "stall_seconds", "copy_seconds", "wait_seconds"),
    *("index_files", "cached_fraction", "value"),
)
_UNITS = {"metadata_seconds": "s", "metadata_bytes": "bytes", "step_growth": "ratio"}
FEWEST_STEPS_FOR_GROWTH = 30


def make_record(run: str, plan: Plan, launch: Launch, job: Job, build: Build, journal: Journal) -> dict[str, Any]:
    rows, rank_times, step_times = [], {}, {}
    for trial, job_trial in zip(plan.trials(launch), job.trials, strict=True):
        end = check_byte_counts(job, journal.ended[trial.id])
        for result in _results(plan, launch, trial, end):
            number: int = (end | result)["start"]
            start = journal.starts[number] if number >= 0 else None
            environment = _surroundings(plan, job, build, start)
            row = _requested(run, plan, launch, trial, result, environment["filesystem"]) | environment
            row["allocation"] = row["allocation"] or row["launch"]
            row |= {key: result[key] for key in ("censored", "seconds") if result.get("censored")}
            row |= {"status": result.get("status", "ok"), "reason": result.get("reason")}
            row["overlap"] = result.get("overlap")
            row["time"] = _iso(result.get("time") or end.get("time") or time.time())
            if row["role"] == "load":
                row |= _of_the_load(trial) | (_result(result, {}) if row["status"] == "ok" and start else {})
            elif row["status"] == "ok" and start:
                is_kept = job.keep and trial.variant and plan.study.checkpoints(trial.variant)
                row |= _result(result, start["context"]["striping"][trial.id])
                row["path"] = str(job_trial.folder) if is_kept else None
            if start and (seconds := result.get("rank_seconds")):
                closed = result.get("rank_close_seconds", [None] * len(seconds))
                rank_times[row["id"]] = {"host": start["host_of_rank"], "seconds": seconds, "close_seconds": closed}
            if "step_seconds" in result:
                step_times[row["id"]] = {"seconds": result["step_seconds"]}
            rows.append(row)
    starts = [{key: value for key, value in start.items() if key != "host_of_rank"} for start in journal.starts]
    times = {"rank_times": rank_times, "step_times": step_times}
    return {"rows": rows, **times, "starts": starts, "interrupted": journal.interrupted, "warnings": journal.warnings}


def check_byte_counts(job: Job, end: Entry) -> Entry:
    """A trial's `end` entry, or a failure in its place if the kernel moved other bytes than the plan has."""
    for row in end.get("rows", []):
        stream = row.get("stream", "restart")
        if "bytes" in row and row["bytes"] != (expected := job.expected_bytes[stream]):
            reason = f"wrong number of bytes: the {row['operation']} of {stream} moved {row['bytes']}, not {expected}"
            return end | {"status": "failed", "reason": reason, "rows": []}
    return end


def _results(plan: Plan, launch: Launch, trial: Trial, end: Entry) -> list[Entry]:
    """An entry for each row, with its stream's planned sizes wherever it moves data."""
    if trial.variant is None:
        alone = end.get("rows") or [unmeasured("load", end["status"], end.get("reason"))]
        return with_load_rows([alone[0] | {"stream": None}], trial.load, has_checkpoint=False, in_a_loop=False)
    streams = {each.name: each for each in launch.point.streams(trial.variant, plan.placement(launch.point)[0])}
    results = [{"stream": next(iter(streams))} | result for result in end.get("rows", [])]
    given = {(result["stream"], result["operation"]) for result in results}
    # What the trial should have given, and did not, shares its fate.
    results += [
        unmeasured(operation, end["status"], end.get("reason")) | {"stream": stream}
        for stream in streams
        for operation in plan.study.operations(trial.variant)
        if (stream, operation) not in given
    ]
    if plan.study.loads:
        results = with_load_rows(results, trial.load, has_checkpoint=True, in_a_loop=bool(plan.study.simulation))
    costs = [metric for result in results if result["operation"] == "write" for metric in _costs(result)]
    for result in results:
        if result["operation"] not in ("simulation", "recovery") and result.get("role") != "load":
            stream = streams[result["stream"]]
            result["planned"] = {"bytes": stream.bytes, "files": stream.files}
    return results + costs


def _costs(write: Entry) -> list[Entry]:
    values = dict(write.get("costs") or {})
    if len(steps := write.get("step_seconds", [])) >= FEWEST_STEPS_FOR_GROWTH:
        tenth = len(steps) // 10
        values["step_growth"] = median(steps[-tenth:]) / median(steps[:tenth])
    shared = {key: write[key] for key in ("operation", "stream", "time", "role", "status", "reason") if key in write}
    return [shared | {"metric": name, "value": value, "unit": _UNITS[name]} for name, value in values.items()]


def _iso(unix_time: float) -> str:
    return datetime.fromtimestamp(unix_time, UTC).isoformat()


def _requested(
    run: str, plan: Plan, launch: Launch, trial: Trial, result: Entry, file_system_type: str
) -> dict[str, Any]:
    point, variant, operation = launch.point, trial.variant or NO_CHECKPOINTS, result["operation"]
    role = result.get("role")
    metric = result.get("metric")
    working = point.restarted() if operation == "read" else point
    series = {
        "site": plan.site.name,
        "partition": launch.partition.name,
        "scratch": str(launch.scratch),
        "workload": "load" if role == "load" else plan.study.workload,
        "stream": result["stream"],
        "mode": variant.settings.mode,
        "condition": plan.study.condition(trial.variant, trial.load),
        "metric": metric,
        "operation": operation,
        "point": str(point),
        "options": canonical(plan.study.options()),
        "base_method": "none" if variant.settings.mode == "none" else variant.method,
        "settings": format_row_settings(variant, file_system_type),
    }
    series |= {"role": role, "load": trial.load and str(trial.load)} if role else {}
    name = "/".join(filter(None, [result["stream"], "load" if role == "load" else None, metric or operation]))
    return series | {
        "id": f"{run}/{launch.name}/{trial.id}/{name}",
        "role": role,
        **load_columns(trial.load),
        "run": run,
        "origin": "measured",
        "study": plan.study.name,
        "method": variant.label,
        "series": digest(series),
        **{column: value for column, value in working.columns().items() if column in COLUMNS},
        "ranks": working.rank_count,
        "nodes": plan.placement(working)[0],
        "round": trial.round,
        "launch": f"{run}/{launch.name}",
        "position": trial.position,
        "unit": result.get("unit"),
        "better": result.get("better", "lower" if metric else None),
        **result.get("planned", {}),
    }


def _of_the_load(trial: Trial) -> dict[str, Any]:
    """On a load's row, the method and the point are those of the checkpoint beside it, if there is one."""
    sizes = {"ranks": trial.load.ranks, "nodes": trial.load.nodes} if trial.load else {}
    return sizes | ({} if trial.variant else dict.fromkeys(["method", "base_method", "mode", "settings"]))


def _surroundings(plan: Plan, job: Job, build: Build, start: Entry | None) -> dict[str, Any]:
    if start is None:
        return {"allocation": None, "filesystem": file_system_of(job.scratch).type}
    hosts = start["hosts"].values()
    software = start["software"] | {"build": build.identity, "toolchain": build.toolchain}
    software |= {key: ", ".join(sorted({host[key] for host in hosts})) for key in ("linux", "cpu")}
    software |= {"spack_hash": build.spack_hash} if build.spack_hash else {}
    return {
        "allocation": start["context"]["allocation"],
        "filesystem": start["context"]["filesystem"],
        "nodes": start["nodes"],
        "oversubscribed": start["oversubscribed"],
        "emulated": start["emulated"] or plan.site.emulated,
        "software": canonical(software),
    }


def _result(result: Entry, striping: dict[str, Any]) -> dict[str, Any]:
    return {column: result.get(column) for column in _MEASURED} | {
        "bandwidth_bytes_per_s": result["bytes"] / result["seconds"] if "bytes" in result else None,
        "effective_settings": canonical(result.get("effective_settings", {}) | striping),
    }
