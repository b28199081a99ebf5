"""Turns what the kernel reports of a load into rows. docs/interference.md defines each."""

from ckptlab.execution.journal import Entry
from ckptlab.study.loads import Load

# Below this, a checkpoint that was meant to run under a steady load ran partly without it.
LEAST_OVERLAP = 0.9


def with_load_rows(results: list[Entry], load: Load | None, *, has_checkpoint: bool, in_a_loop: bool) -> list[Entry]:
    """A trial's results in an interference study, each with its role."""
    if load is None:
        return [result | {"role": "checkpoint"} for result in results]
    rows = []
    for result in results:
        # The read-back comes after the load has stopped, so its time says nothing of the load.
        if result["operation"] == "read":
            continue
        if has_checkpoint:
            result = result | {"role": "checkpoint"} | _overlap(result, load)
            rows.append(result)
        is_timed = result["operation"] in ("write", "load") and "metric" not in result
        if is_timed and load.operation != "idle" and not in_a_loop:
            rows.append(_load_row(result, load))
    return rows


def _overlap(result: Entry, load: Load) -> Entry:
    if "load" not in result:
        return {}
    windows = result["load"]
    overlap = sum(each["overlap"] * each["seconds"] for each in windows) / sum(each["seconds"] for each in windows)
    if load.is_steady and overlap < LEAST_OVERLAP:
        reason = f"the load was at work for only {100 * overlap:.0f} % of the checkpoint's duration"
        return {"overlap": overlap, "status": "failed", "reason": reason}
    return {"overlap": overlap}


def _load_row(result: Entry, load: Load) -> Entry:
    """It shares the fate of the checkpoint beside it."""
    row: Entry = {key: result[key] for key in ("stream", "time", "status", "reason", "overlap") if key in result}
    row |= {"role": "load", "operation": load.operation}
    if not load.moves_data:
        row |= {"metric": "operations_per_s", "unit": "1/s", "better": "higher"}
    if "load" not in result:
        return row
    (window,) = result["load"]
    row |= {"seconds": window["seconds"], "files": load.file_count}
    if load.moves_data:
        return row | {"bytes": window["amount"], "effective_settings": {"io": window["io"]}}
    return row | {"value": window["amount"] / window["seconds"]}
