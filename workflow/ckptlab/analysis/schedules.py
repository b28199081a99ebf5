"""How much of the stall that a load adds an adaptive schedule removes, and at what risk."""

import json

import pandas as pd

from ckptlab.analysis.allocations import average_units, number_allocations
from ckptlab.analysis.groups import group_numbers
from ckptlab.analysis.interference import SCENE
from ckptlab.analysis.intervals import Logs, arithmetic_mean, log_moments, ratio_of_means
from ckptlab.storage import canonical

# What an adaptive variant has in common with the fixed one that it is compared with.
_ALIKE = [*SCENE, "mode", "base_method", "other_settings", "round"]
_VARIANT = [*SCENE, "mode", "method", "load"]


def schedules(table: pd.DataFrame) -> pd.DataFrame:
    """A row for each adaptive variant under each load. Times are means for one checkpoint, in seconds.

    Both extra stalls count from the fixed schedule's with no load, so probes and needless delays are charged to
    the adaptive one. Means are arithmetic, since stalls add up.
    """
    rows = table[(table["role"] == "checkpoint") & (table["status"] == "ok")]
    writes = rows[(rows["operation"] == "write") & rows["metric"].isna()]
    asked = {text: json.loads(text) for text in writes["settings"].dropna().unique()}
    is_adaptive = writes["settings"].isin([text for text, each in asked.items() if each.get("schedule") == "adaptive"])
    others = {
        text: canonical({key: value for key, value in each.items() if key not in ("schedule", "sensor")})
        for text, each in asked.items()
    }
    writes = writes.assign(other_settings=writes["settings"].map(others).astype("str"))
    fixed, loaded = writes[~is_adaptive], writes["load"].notna()

    def joined(rounds: pd.DataFrame, more: pd.DataFrame, keys: list[str], columns: dict[str, str]) -> pd.DataFrame:
        return rounds.merge(more[[*keys, *columns]].rename(columns=columns), on=keys)

    rounds = writes[is_adaptive & loaded].rename(columns={"stall_seconds": "adaptive_stall"})
    rounds = joined(rounds, fixed[fixed["load"].isna()], _ALIKE, {"stall_seconds": "quiet_stall"})
    rounds = joined(rounds, fixed, [*_ALIKE, "load"], {"stall_seconds": "fixed_stall", "overlap": "fixed_overlap"})
    for metric in ("delay_seconds", "probe_seconds"):
        rounds = joined(rounds, rows[rows["metric"] == metric], [*_VARIANT, "round"], {"value": metric})

    variant = group_numbers(rounds, _VARIANT)
    grouped = rounds.groupby(variant)
    result = grouped[[*_VARIANT, "ranks"]].first().assign(rounds=grouped.size())
    names = ["quiet_stall", "fixed_stall", "adaptive_stall", "delay_seconds", "probe_seconds"]
    units = average_units(rounds[names], variant, number_allocations(rounds))
    result = result.join(units.groupby("group")["allocations"].first(), how="inner")
    for name in names:
        result = result.assign(**arithmetic_mean(Logs.of(log_moments(units[name], units["group"]))).columns(name))
    saved, extra = units["fixed_stall"] - units["adaptive_stall"], units["fixed_stall"] - units["quiet_stall"]
    result = result.assign(**ratio_of_means(saved, extra, units["group"]).columns("removed"))
    result = result.join(grouped[["fixed_overlap", "overlap"]].mean()).join(
        grouped[["oversubscribed", "emulated"]].max()
    )
    return result.sort_values(_VARIANT, ignore_index=True)
