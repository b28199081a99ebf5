"""One simulation's policies side by side, from its rows: a chart, the sentence above it, and the numbers."""

from collections.abc import Mapping

import altair as alt
import numpy as np
import pandas as pd

from ckptlab.charts.style import INK, sample_dots
from ckptlab.charts.wording import Row, with_interval
from ckptlab.units import counted

# Each part's column, name and colour (Okabe and Ito's).
PARTS = {
    "writing_fraction": ("writing", "#0072B2"),
    "waiting_fraction": ("waiting", "#E69F00"),
    "lost_work_fraction": ("lost work", "#CC79A7"),
    "restart_fraction": ("restart", "#009E73"),
}
_BOUND = "bound with no contention"


def waste(rows: pd.DataFrame, samples: pd.DataFrame | None = None) -> alt.LayerChart:
    """A bar a policy, in parts, with the total's 95 % interval and a mark at the bound. `samples` adds a dot a seed."""
    ordered = rows.sort_values(["mode", "waste_fraction"], ascending=[False, True])
    totals = pd.DataFrame(
        {
            "policy": _labels(ordered),
            "low": 100 * ordered["waste_fraction_low"],
            "high": 100 * ordered["waste_fraction_high"],
            "end": 100 * ordered[["waste_fraction", "waste_fraction_high", "bound_fraction"]].max(axis="columns"),
            "bound": 100 * ordered["bound_fraction"],
            "shown": [_percent(row, "waste_fraction") for _, row in ordered.iterrows()],
            "mark": _BOUND,
        }
    )
    parts = pd.concat(
        totals[["policy", "shown"]].assign(part=name, position=position, value=100 * ordered[column])
        for position, (column, (name, _)) in enumerate(PARTS.items())
    )
    dots = None
    if samples is not None:
        labels = dict(zip(ordered["policy"], totals["policy"], strict=True))
        dots = samples.assign(policy=samples["policy"].map(labels), value=100 * samples["waste_fraction"])
        totals["end"] = np.fmax(totals["end"], totals["policy"].map(dots.groupby("policy")["value"].max()))
    names, colours = zip(*PARTS.values(), strict=True)
    y = alt.Y("policy:N", sort=list(totals["policy"]), title=None)
    # The room on the right is for the figures.
    scale = alt.Scale(domain=[0, 1.3 * float(totals["end"].max()) or 1], nice=False)
    legend = alt.Legend(title=None, orient="bottom", labelLimit=0)
    bars = alt.Chart(parts).mark_bar(size=20)
    whole = alt.Chart(totals).encode(y=y)
    layers = [
        bars.encode(
            x=alt.X("value:Q", title="Simulated waste (% of node time), shorter is better", scale=scale).axis(
                tickCount=8
            ),
            y=y,
            color=alt.Color("part:N", scale=alt.Scale(domain=names, range=colours), legend=legend),
            order="position:Q",
            tooltip=[
                "policy:N",
                "part:N",
                alt.Tooltip("value:Q", title="% of node time", format=".3g"),
                alt.Tooltip("shown:N", title="all waste [95 %]"),
            ],
        ),
        whole.mark_rule(color=INK, size=2).encode(x="low:Q", x2="high:Q"),
        whole.mark_point(filled=True, size=70, opacity=1, fill="white", stroke="black", strokeWidth=1).encode(
            x="bound:Q",
            shape=alt.Shape("mark:N", scale=alt.Scale(range=["diamond"]), legend=legend),
            tooltip=["policy:N", alt.Tooltip("bound:Q", title=f"{_BOUND} (%)", format=".3g")],
        ),
        whole.mark_text(align="left", dx=8, color=INK).encode(x="end:Q", text="shown:N"),
    ]
    if dots is not None:
        tooltip = [alt.Tooltip("seed:Q"), alt.Tooltip("value:Q", title="% of node time", format=".3g")]
        layers.append(sample_dots(alt.Chart(dots)).encode(x="value:Q", y=y, tooltip=tooltip))
    return alt.LayerChart(layer=layers, height=alt.Step(32))


def headline(rows: pd.DataFrame, parameters: Mapping[str, object] | None = None) -> str:
    """The best blocking policy against Young/Daly. An asynchronous one is named apart: it changes the mode."""
    ordered = rows.sort_values("waste_fraction", kind="stable")
    sentences = [_verdict(row, rows) for _, row in ordered[ordered["mode"] == "blocking"].head(1).iterrows()]
    sentences += [
        f"{row['policy']} wastes {_percent(row, 'waste_fraction')}, but writes in the background, which takes "
        "memory for a second copy and is not coordination."
        for _, row in ordered[ordered["mode"] == "async"].iterrows()
    ]
    scope = " for one user's jobs, not the cluster's" if parameters and parameters.get("user_count") == 1 else ""
    return f"Simulated over {counted(int(rows['seeds'].max()), 'seed')}{scope}: {' '.join(sentences)}"


def waste_numbers(rows: pd.DataFrame) -> pd.DataFrame:
    columns = {"waste": "waste_fraction"} | {name: column for column, (name, _) in PARTS.items()}
    columns |= {"bound": "bound_fraction", "excess removed": "excess_removed"}
    shown = {
        f"{name} (%)": [_percent(row, column, unit="") for _, row in rows.iterrows()]
        for name, column in columns.items()
    }
    return pd.DataFrame({"policy": _labels(rows).to_list()} | shown)


def _verdict(best: Row, rows: pd.DataFrame) -> str:
    start = f"{best['policy']} wastes {_percent(best, 'waste_fraction')} of node time"
    if best["policy"] == "young_daly":
        others = rows[(rows["mode"] == "blocking") & (rows["policy"] != "young_daly")]
        if tied := ", ".join(others.loc[others["saved_fraction_high"] > 0, "policy"]):
            return f"{start}, which this simulation cannot tell apart from {tied}."
        return f"{start}, and no blocking policy here wastes less."
    if pd.isna(best["saved_fraction_low"]):
        return f"{start}; one seed cannot tell whether that differs from Young/Daly."
    if best["saved_fraction_high"] < 0:
        return f"{start}, which is more than Young/Daly does."
    if best["saved_fraction_low"] <= 0:
        return f"{start}, which this simulation cannot tell apart from Young/Daly."
    saved = f"{start}, {_percent(best, 'saved_fraction', unit=' points')} less than Young/Daly"
    if pd.isna(best["excess_removed"]):
        return f"{saved}."
    return f"{saved}: it removes {_percent(best, 'excess_removed')} of Young/Daly's waste above the {_BOUND}."


def _labels(rows: pd.DataFrame) -> pd.Series[str]:
    return rows["policy"].where(rows["mode"] == "blocking", rows["policy"] + " (async)")


def _percent(row: Row, column: str, unit: str = " %") -> str:
    return with_interval((100 * row.get(column + end, float("nan")) for end in ("", "_low", "_high")), unit)
