"""A series over time with its changes, and the plain text for them. Escape the text before use as markup."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import pandas as pd

from ckptlab.analysis.differences import facts_of
from ckptlab.units import GIB, counted, format_bytes, format_seconds

if TYPE_CHECKING:
    import altair as alt

# A row of `analysis.regressions.changes` or `observations`, as a Series or a dict.
Row = Mapping[Any, Any] | pd.Series

STATUS_COLOURS = {
    "failed": "#CC79A7",
    "open": "#D55E00",
    "unconfirmed": "#E69F00",
    "superseded": "#8C510A",
    "changed": "#56B4E9",
    "reconfigured": "#7570B3",
    "accepted": "#888888",
    "recovered": "#0072B2",
    "recovery": "#80CDC1",
    "improvement": "#009E73",
}
ROUND_COLOUR = "#56B4E9"
_USUAL = {"partition": "default", "mode": "blocking"}


def series_label(row: Row) -> str:
    """What was measured, and where."""

    def known(*names: str) -> list[str]:
        return [str(row[name]) for name in names if pd.notna(row.get(name)) and row[name] != _USUAL.get(name)]

    stream = known("stream") if known("workload") == ["gtc"] else []
    what = " ".join([*known("method", "mode"), *stream, *known("operation", "metric")])
    where = " ".join(known("site", "partition", "scratch"))
    return " · ".join(filter(None, [what, *known("point", "condition", "load"), where])) or str(row["series"])


def series_labels(observed: pd.DataFrame) -> dict[str, str]:
    """Each series' label, as of its newest run. Those that would be the same end in what tells them apart."""
    alike: dict[str, list[Row]] = {}
    for row in observed.drop_duplicates("series", keep="last").to_dict("records"):
        alike.setdefault(series_label(row), []).append(row)
    labels: dict[str, str] = {}
    for label, rows in alike.items():
        facts = [facts_of({name: row[name] for name in ("options", "settings", "origin")}) for row in rows]
        telling = [name for name in sorted(set().union(*facts)) if len({each.get(name) for each in facts}) > 1]
        marks = [", ".join(f"{name}={each[name]}" for name in telling if name in each) for each in facts]
        if len(set(marks)) < len(marks):
            marks = [f"series {row['series']}" for row in rows]
        labels |= {row["series"]: f"{label} · {mark}" if mark else label for row, mark in zip(rows, marks, strict=True)}
    return labels


def quantity_name(row: Row) -> str:
    name = {"bandwidth_bytes_per_s": "bandwidth", "seconds": "duration"}.get(row["quantity"], str(row["quantity"]))
    return f"mean {name}" if row.get("statistic") == "mean" else name


def levels_text(change: Row) -> str:
    """'3.2 GiB/s -> 2.1 GiB/s', or nothing for failing runs."""
    levels = [change["before"], change["after"]]
    if all(map(pd.isna, levels)):
        return ""
    return " -> ".join("not measured" if pd.isna(level) else _amount(level, change["unit"]) for level in levels)


def size_text(change: Row) -> str:
    """'-35 % [-40, -29]', or nothing where there is no relative change."""
    size, low, high = (change[f"relative_change{end}"] for end in ("", "_low", "_high"))
    if pd.isna(size) or not math.isfinite(size):
        return ""
    return f"{100 * size:+.0f} %" + ("" if pd.isna(low) else f" [{100 * low:+.0f}, {100 * high:+.0f}]")


def format_remarks(change: Row) -> str:
    """What the status, the levels and the time of `change` do not tell."""
    remarks = []
    if change["statistic"] == "mean":
        remarks.append("A minority of each run's rounds changed more than the median did.")
    if change["status"] != "reconfigured" and pd.notna(change["before"]) and change["after_from"] != change["time"]:
        remarks.append(f"It partly recovered on {_format_date(change['after_from'])}, and this is what remains.")
    if pd.notna(change["superseded_time"]):
        remarks.append(
            f"The settings changed on {_format_date(change['superseded_time'])}, so no run shows whether it has ended."
        )
    return " ".join(remarks)


def _format_date(timestamp: pd.Timestamp | str) -> str:
    return f"{pd.Timestamp(timestamp):%Y-%m-%d}"


def change_sentence(change: Row) -> str:
    """What happened, when, and what differed. It does not name the series: see `series_label`."""
    day, runs = _format_date(change["time"]), counted(change["runs_after"], "run")
    amount = ", ".join(filter(None, [size_text(change), levels_text(change)]))
    if change["status"] == "reconfigured":
        parts = [f"The settings changed on {day}, which began this series."]
        if amount:
            parts.append(f"The {quantity_name(change)} from the old settings to the new: {amount}.")
    elif pd.isna(change["before"]):
        reason = change["reason"] if pd.notna(change["reason"]) else "no reason recorded"
        parts = [f"Rounds have failed since {day} ({runs}): {reason.rstrip('.')}."]
    else:
        verb = "fell" if change["after"] < change["before"] else "rose"
        earliest, latest = (_format_date(change[f"time_{end}"]) for end in ("earliest", "latest"))
        when = f"on {day}" if earliest == latest else f"around {day} ({earliest} to {latest})"
        parts = [f"The {quantity_name(change)} {verb} {when}: {amount}."]
    parts.append(format_remarks(change))
    if change["status"] == "unconfirmed":
        parts.append(f"After {runs}, it may still be noise.")
    if change["status"] == "recovery":
        parts.append("This reverses some or all of an earlier regression.")
    if pd.notna(change["recovered_time"]):
        parts.append(f"It recovered on {_format_date(change['recovered_time'])}.")
    if pd.notna(differed := change["what_changed"]):
        parts.append(f"What changed: {differed}." if differed else "Nothing that is recorded changed with it.")
    if pd.notna(change["note"]):
        parts.append(f"Note: {change['note']}")
    return " ".join(filter(None, parts))


def history(observed: pd.DataFrame, changes: pd.DataFrame, rounds: pd.DataFrame | None = None) -> alt.LayerChart:
    """One series: `observed` is its rows of `observations`. Of `changes`, only its own are drawn."""
    # `ckptlab regress` prints this file's text, and should not wait for Altair.
    import altair as alt

    from ckptlab.charts.style import INK

    newest = observed.iloc[-1]
    own = changes[changes["series"] == newest["series"]]
    divisor, unit = (GIB, "GiB/s") if newest["unit"] == "bytes/s" else (1, newest["unit"])
    title = quantity_name(newest) + (f" ({unit})" if pd.notna(unit) else "")
    title += f", {newest['better']} is better" if pd.notna(newest["better"]) else ""
    runs = observed[["time", "rounds", "failed"]].assign(
        run=observed["run"].astype("str"), value=observed["value"] / divisor
    )
    marks = own[["time", "time_earliest", "time_latest", "status"]].assign(
        change=[change_sentence(change) for change in own.to_dict("records")]
    )
    sides = [["before_from", "before_until", "before"], ["after_from", "after_until", "after"]]
    levels = pd.concat([own[side].set_axis(["time", "until", "value"], axis="columns") for side in sides]).dropna()
    # The level after one change is the level before the next.
    levels = levels.drop_duplicates().assign(value=lambda level: level["value"] / divisor)

    x = alt.X("time:T", title="UTC", scale=alt.Scale(type="utc", padding=8))
    y = alt.Y("value:Q", title=title)
    shown = [status for status in STATUS_COLOURS if status in set(own["status"])]
    colours = alt.Scale(domain=shown, range=[STATUS_COLOURS[status] for status in shown])
    colour = alt.Color(
        "status:N", scale=colours, legend=alt.Legend(title=None, orient="top", symbolOpacity=1) if shown else None
    )
    tooltip = ["run:N", alt.Tooltip("value:Q", format=".3g"), "rounds:Q", "failed:Q"]
    layers = [
        alt.Chart(marks).mark_rect(opacity=0.15).encode(x="time_earliest:T", x2="time_latest:T", color=colour),
        alt.Chart(runs)
        .mark_circle(color=INK, size=28 if len(runs) > 60 else 70, opacity=0.7)
        .encode(x=x, y=y, tooltip=tooltip),
        alt.Chart(runs[runs["failed"] > 0])
        .mark_point(shape="cross", angle=45, filled=True, size=70, color=STATUS_COLOURS["failed"])
        .encode(x=x, y=alt.value("height"), tooltip=tooltip),
        alt.Chart(levels).mark_rule(color=INK, size=2).encode(x=x, x2="until:T", y=y),
        alt.Chart(marks).mark_rule(size=2.5).encode(x=x, color=colour, tooltip=["status:N", "change:N"]),
    ]
    if (own["statistic"] == "mean").any():
        means = observed[["time"]].assign(value=observed["mean"] / divisor)
        layers.append(alt.Chart(means).mark_point(shape="diamond", color=INK, size=28).encode(x=x, y=y))
    if rounds is not None:
        dots = rounds[["time"]].assign(value=rounds["value"] / divisor)
        layers.insert(
            1,
            alt.Chart(dots)
            .mark_circle(color=ROUND_COLOUR, size=10 if len(runs) > 60 else 30, opacity=0.7)
            .encode(x=x, y=y),
        )
    return alt.LayerChart(layer=layers, height=260)


def _amount(value: float, unit: str | None) -> str:
    if value > 0 and unit in ("bytes", "bytes/s"):
        return format_bytes(value) + unit.removeprefix("bytes")
    if value > 0 and unit == "s":
        return format_seconds(value)
    return f"{value:.4g} {unit}" if pd.notna(unit) else f"{value:.4g}"
