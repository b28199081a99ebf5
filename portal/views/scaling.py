"""Which method is fastest, and does it stay so as the job grows?"""

from itertools import cycle

import pandas as pd

import judging
import loading
from choices import (
    any_or_one,
    choose,
    choose_if_several,
    filters,
    pick_configuration,
    pick_operation,
    pick_quiet_run,
    wants_raw_samples,
)
from ckptlab.analysis.advice import advise
from ckptlab.analysis.published import published_values
from ckptlab.analysis.rounds import rounds
from ckptlab.analysis.samples import transfers
from ckptlab.analysis.scaling import scaling
from ckptlab.charts import scaling as charts
from ckptlab.charts.estimates import Quantity, is_wide
from ckptlab.charts.style import method_styles
from ckptlab.charts.tables import sweep_numbers
from ckptlab.charts.wording import caveats, headline, place_of, timing_caveats
from downloads import show_chart
from history import load_history
from widgets import halves, notice, sentence, small_print, text_table


def show() -> None:
    runs = loading.runs_with("transfer_rows", "timed writes or reads")
    with filters():
        run = transfers(load_history(pick_quiet_run(any_or_one(any_or_one(runs, "site"), "study"))))
        rows, timing = pick_operation(pick_configuration(run[run["metric"].isna()]))
        sweeps = scaling(rows, timing)
        sweep = _pick_sweep(sweeps)
        rows = rows[rows["point"].isin(sweep["point"])]
        samples = rounds(rows, timing) if wants_raw_samples() else None
        published = _pick_published(sweep)

    sentence(headline(advise(rows, timing)))
    notice(caveats(sweep) + timing_caveats(timing))
    styles = method_styles([*run["method"].unique(), *published["method"]]) | method_styles(run["method"].unique())
    is_curve = charts.is_curve(sweep, beside_published=not published.empty)

    def show_charts(quantities: dict[str, Quantity]) -> None:
        known = {
            name: each for name, each in quantities.items() if name == "duration" or sweep[each.column].notna().any()
        }
        places = halves(not is_curve and is_wide(sweep["method"]))
        for place, (name, quantity) in zip(cycle(places), known.items()):
            data = samples if samples is not None and quantity.column in samples else sweep
            theirs = published[published["quantity"] == name]
            if is_curve:
                chart = charts.over_ranks(sweep, styles, quantity, samples, theirs)
                data = pd.concat([data, _marked(theirs, quantity)], ignore_index=True) if len(theirs) else data
            else:
                chart = charts.listed(sweep, styles, quantity, samples)
            with place:
                show_chart(name, chart, data)

    show_charts({"bandwidth": charts.BANDWIDTH, "duration": charts.DURATION})
    if not published.empty:
        small_print(_about(published))
    small_print(
        f"{sweep['sweep'].iloc[0]}. {place_of(rows)} Geometric means, with 95 % intervals; the winner's "
        "lead is a ratio of arithmetic means and has a wider one, as it was picked from several. "
        "Long whiskers end at a chart's edge."
    )
    efficiency = {"efficiency": charts.EFFICIENCY} if sweep["point"].nunique() > 1 else {}
    show_charts(efficiency | {"spread": charts.SPREAD, "files": charts.FILES})
    small_print(_definitions(sweep))
    text_table(sweep_numbers(sweep))


def _pick_published(sweep: pd.DataFrame) -> pd.DataFrame:
    case = sweep.iloc[0]
    values = published_values(judging.papers(), case["study"], case["operation"], case["mode"])
    values = values[values["quantity"].isin(["bandwidth", "duration", "efficiency"])]
    can_show = not values.empty and charts.is_curve(sweep, beside_published=True)
    return values if can_show and choose("Published", ["shown", "hidden"]) == "shown" else values.iloc[:0]


def _marked(published: pd.DataFrame, quantity: Quantity) -> pd.DataFrame:
    rows = published[["method", "ranks", "value", "paper", "precision"]].astype({"ranks": "Int64"})
    return rows.rename(columns={"value": quantity.column}).assign(origin="published")


def _about(published: pd.DataFrame) -> str:
    text = f"Hollow marks are the values published in {', '.join(published['paper'].unique())}, from another machine. "
    text += "Some are rough, or bounds: point at one to see."
    unplaced = published[published["ranks"].isna()]
    named = [
        f"{method} {value}" for method, value in zip(unplaced["method"], charts.as_published(unplaced), strict=True)
    ]
    return text + (f" Given for no number of ranks, and so not drawn: {'; '.join(named)}." if named else "")


def _pick_sweep(sweeps: pd.DataFrame) -> pd.DataFrame:
    """By kind alone, where that tells them apart."""
    kinds = sweeps["kind"].replace("mixed", "other points")
    names = kinds.where(sweeps["sweep"].groupby(kinds).transform("nunique") == 1, sweeps["sweep"])
    return sweeps[names == choose_if_several("Sweep", names)]


def _definitions(sweep: pd.DataFrame) -> str:
    text = (
        "Spread is the geometric standard deviation of the rounds. "
        "A few rounds miss rare slow ones, so on a shared file system its interval is too narrow."
    )
    if sweep["point"].nunique() > 1:
        text += f" Efficiency is bandwidth per rank, relative to {sweep['reference_point'].iloc[0]}."
        if lacking := sorted(set(sweep["method"]) - set(sweep.loc[sweep["efficiency"].notna(), "method"])):
            text += f" No result there, so no curve: {', '.join(lacking)}."
    return text
