"""What many runs amount to."""

import pandas as pd

from ckptlab.analysis.groups import CASE, first_match
from ckptlab.analysis.samples import transfers

_COUNTS = ["rows", "ok", "failed", "unavailable"]


def totals(index: pd.DataFrame, key: str) -> pd.DataFrame:
    """A row for each `run` or `site` in the results' index, the newest first."""
    grouped = index.groupby(key)
    rows = grouped[[name for name in ("run", "study", "site", "origin") if name != key]].first()
    rows = rows.join(grouped[_COUNTS].sum()).assign(time=grouped["time"].max(), runs=grouped["run"].nunique())
    return rows.reset_index().sort_values(["time", key], ascending=False, ignore_index=True)


def main_writes(table: pd.DataFrame) -> pd.DataFrame:
    """Each run's writes in its largest case, undisturbed and blocking where it has such. Failed rows stay."""
    rows = transfers(table)
    rows = rows[(rows["operation"] == "write") & rows["metric"].isna()]
    ranked = rows.assign(
        worked=rows["status"] == "ok",
        undisturbed=rows["condition"].fillna("alone").eq("alone") & rows["role"].fillna("checkpoint").eq("checkpoint"),
        blocking=rows["mode"].fillna("blocking") == "blocking",
    ).sort_values(["worked", "undisturbed", "blocking", "ranks", "bytes"], ascending=False, kind="stable")
    return rows[first_match(rows, ranked.drop_duplicates("run"), CASE) >= 0]


def failures(table: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """A row for each combination of keys and reason that failed, with its number of `rows` and its first `launch`."""
    failed = table[table["status"] == "failed"]
    grouped = failed.groupby([*keys, "reason"], dropna=False, sort=False)
    return grouped.agg(rows=("status", "size"), launch=("launch", "first")).reset_index()
