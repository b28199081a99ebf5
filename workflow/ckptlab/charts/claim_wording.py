"""The plain text of a row of `verdicts`. It holds names from files: escape it before use as markup."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ckptlab.analysis.claims.verdicts import VERDICTS
from ckptlab.charts.wording import SINGLE_ALLOCATION_CAVEAT, with_interval
from ckptlab.papers.paper import Value
from ckptlab.units import counted

# With None for what is missing.
Row = Mapping[str, Any]


def measured(row: Row) -> str:
    if row["measured"] is None:
        return ""
    if row["confidence"] is None:
        return f"{row['measured']:,.0f}"
    if row["low"] is None:
        return with_interval((row["measured"], math.nan, math.nan))
    return with_interval((row["measured"], row["low"], math.inf if row["high"] is None else row["high"]))


def expected(row: Row) -> str:
    """A count's formula comes with its value."""
    is_formula = row["confidence"] is None and row["measured"] is not None and row["published"] is not None
    number = f"{row['published']:,.0f}" if is_formula else row["expected"]
    return f"{number} ({row['expected']})" if number != row["expected"] else number or ""


def marks(row: Row) -> list[str]:
    flags = [key for key in ("oversubscribed", "emulated") if row[key]]
    flags += {"warm": ["warm reads"], "unknown": ["cache state of reads unknown"]}.get(row["cache_state"], [])
    return flags + ([] if row["origin"] in (None, "measured") else [row["origin"]])


def basis(row: Row) -> str:
    extent = [counted(row[f"{noun}s"], noun) for noun in ("round", "allocation") if row["rounds"]]
    return ", ".join(extent + marks(row))


def finding(row: Row) -> str:
    if not measured(row):
        return ""
    lead = f"So far {row['so_far']}: the" if row["so_far"] else "The"
    return f"{lead} {row['compared']} is {measured(row)} ({basis(row)}). Claimed: {expected(row)}."


def place(row: Row) -> str:
    return "" if row["site"] is None else ", ".join(filter(None, [row["site"], row["partition"], row["scratch"]]))


def tally(rows: Iterable[Row]) -> str:
    counts = Counter(row["verdict"] for row in rows)
    return ", ".join(f"{counts[verdict]} {verdict}" for verdict in VERDICTS if counts[verdict])


def caption(rows: Sequence[Row]) -> str:
    """Of one figure at one place, from its rows of `figure_data`."""
    ours = [row for row in rows if row["origin"] != "published"]
    sources = dict.fromkeys(row["where"] for row in rows if row["origin"] == "published")
    theirs = f"Published values: {', '.join(sources)}." if sources else "The paper's text gives no value for this."
    if not ours:
        return theirs
    bounds = "Some checkpoints timed out, so their values are bounds." * any(row["censored"] for row in ours)
    weakest = min(ours, key=lambda row: row["rounds"])
    scope = SINGLE_ALLOCATION_CAVEAT * (weakest["allocations"] == 1 and weakest["rounds"] > 1)
    sentences = [f"Run {weakest['run']}: {basis(weakest)}.", scope, weakest["shortfall"], bounds, theirs]
    return " ".join(filter(None, sentences))


def published_value(value: Value) -> str:
    numbers = [f"{number:,.10g}" for number in value.value]
    text = " to ".join(numbers) if value.precision == "range" else "; ".join(numbers)
    word = "" if value.precision in ("exact", "range") else value.precision.replace("_", " ")
    return " ".join(filter(None, [word, text, value.unit]))
