"""The numbers behind the charts, laid out for people."""

import pandas as pd

from ckptlab.analysis.cache_states import classify_cache_states
from ckptlab.charts.estimates import Quantity
from ckptlab.charts.scaling import BANDWIDTH, DURATION, EFFICIENCY, SPREAD
from ckptlab.charts.wording import point_heading

_COUNTS = {"files": "Files", "rounds": "Rounds", "allocations": "Allocations", "failed": "Failed"}


def numbers(summary: pd.DataFrame, quantities: dict[str, Quantity]) -> pd.DataFrame:
    """A row for each row of a summary: its point and name, each quantity with its interval, and its counts."""
    sizes = summary.reindex(columns=["point", "ranks", "bytes", "kind", "mesh"])
    return pd.DataFrame(
        {
            "Point": [point_heading(row) for _, row in sizes.iterrows()],
            "Method": summary.get("label", summary["method"]),
            **{heading: quantity.shown(summary) for heading, quantity in quantities.items()},
            **(
                {"Cache": summary["cache_state"]}
                if "cache_state" in summary and summary["cache_state"].notna().any()
                else {}
            ),
            **{heading: summary[column] for column, heading in _COUNTS.items() if column in summary},
        }
    )


def sweep_numbers(sweep: pd.DataFrame) -> pd.DataFrame:
    quantities = {"Duration (s)": DURATION, "Bandwidth (GiB/s)": BANDWIDTH, "Efficiency (%)": EFFICIENCY}
    return numbers(sweep, quantities | {"Spread (x)": SPREAD})


def single_measurements(rows: pd.DataFrame) -> pd.DataFrame:
    names = rows[["point", "method", "operation", "metric", "round", "status"]].rename(columns=str.capitalize)
    values = {each.title: each.shown(rows) for each in (DURATION, BANDWIDTH)}
    if (is_read := (rows["operation"] == "read") & rows["bandwidth_bytes_per_s"].notna()).any():
        names["Cache"] = classify_cache_states(rows["cached_fraction"], is_read)
    return names.assign(**values, Value=rows["value"].map("{:.6g}".format, na_action="ignore"), Unit=rows["unit"])
