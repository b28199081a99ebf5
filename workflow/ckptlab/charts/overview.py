"""The best method at each site, and of each run."""

from collections.abc import Mapping

import altair as alt
import pandas as pd

from ckptlab.charts.estimates import bars, plotted, sampled
from ckptlab.charts.scaling import BANDWIDTH
from ckptlab.charts.style import Style
from ckptlab.charts.wording import Row, describe_scope, point_heading, some_of, with_interval
from ckptlab.units import GIB

METHODS_A_SITE = 5


def fastest(summary: pd.DataFrame, styles: Mapping[str, Style], rounds: pd.DataFrame | None) -> alt.LayerChart:
    """`summary` holds one case a run. Each run's fastest methods stand under its site."""
    ordered = summary.assign(time=summary.groupby(["run", "site"])["time"].transform("min"))
    ordered = ordered.sort_values(["time", "run", "site", "mean_seconds"], ascending=[False, True, True, True])
    best = ordered.groupby(["run", "site"], sort=False).head(METHODS_A_SITE)
    rows = plotted(best, BANDWIDTH)
    sizes = [point_heading(row).removesuffix(" · ") for _, row in best.assign(point="").iterrows()]
    rows["heading"] = (best["site"] + ": " + best["study"] + ", ").to_numpy() + pd.Series(sizes)
    rows["point"] = (best["site"] + "/" + best["run"]).to_numpy()
    samples = None if rounds is None else sampled(rounds.assign(point=rounds["site"] + "/" + rounds["run"]), BANDWIDTH)
    return bars(rows, styles, "Write bandwidth (GiB/s)", samples)


def best_method(advice: Row) -> str:
    """A few words on one row of `analysis.advice`."""
    if advice["rounds"] == 0:
        return "no write gave a time"
    rate = with_interval(advice[["bandwidth_bytes_per_s", "bandwidth_low", "bandwidth_high"]] / GIB, " GiB/s")
    if pd.isna(advice["runner_up"]):
        return f"only {advice['method']}{rate and ': '}{rate}"
    ties = advice["tied_with"] and f", not told apart from {some_of(advice['tied_with'].split('; '), most=2)}"
    return f"{advice['method']}{rate and ': '}{rate}{ties or describe_scope(advice['speedup_allocations'])}"
