"""Which of a CSV's rows count, and with which figures."""

import math
from collections.abc import Mapping
from typing import Any

from ckptlab.importers.sheets.mapping import BANDWIDTH, REALS
from ckptlab.importers.sheets.sheet import Columns, Sheet

_STATUSES: dict[str | None, str] = {
    **dict.fromkeys(("ok", "pass", "passed", "success", "completed", "done", None), "ok"),
    **dict.fromkeys(("failed", "fail", "failure", "error", "timeout", "cancelled"), "failed"),
    "unavailable": "unavailable",
}


def outcomes(sheet: Sheet, columns: Columns, names: Mapping[str, str]) -> Columns:
    """Each row's status, and its timings if that is ok. A row with nothing to tell has no status."""
    nothing = [None] * len(sheet.lines)
    for ours in {*REALS, "status"} & set(columns):
        for cell, value in zip(sheet.columns[names[ours]], columns[ours], strict=True):
            if ours == "status":
                if (value and value.lower()) not in _STATUSES:
                    raise sheet.fault(names[ours], cell, "but must be ok, failed or unavailable.")
            elif value and (math.isinf(value) or (value < 0 and ours != "value")):
                raise sheet.fault(names[ours], cell, "which is negative or too large.")
    order = ("status", "reason", BANDWIDTH, "seconds", "value", "bytes")
    rows = map(_outcome, *(columns.get(ours, nothing) for ours in order), strict=False)
    return {ours: list(values) for ours, values in zip(order, zip(*rows, strict=True), strict=False)}


def _outcome(
    status: str | None, reason: str | None, rate: float | None, seconds: float | None, value: Any, size: int | None
) -> tuple[Any, ...]:
    if (status := _STATUSES[status and status.lower()]) != "ok":
        return status, reason, None, None, None
    if rate == 0 or seconds == 0:
        return "failed", "the bandwidth or the duration is 0", None, None, None
    if size:
        rate, seconds = rate or (seconds and size / seconds), seconds or (rate and size / rate)
    return status if rate or seconds or value is not None else None, reason, rate, seconds, value
