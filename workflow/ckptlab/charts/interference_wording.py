"""The plain text for interference results. It holds names from results: escape it before use as markup."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ckptlab.charts.wording import SINGLE_ALLOCATION_CAVEAT, some_of, with_interval


def slowdown_text(row: Mapping[str, Any], unit: str = "") -> str:
    value, low, high = (
        np.nan if row[key] is None else row[key] for key in ("slowdown", "slowdown_low", "slowdown_high")
    )
    if row["censored"] and not np.isnan(value):
        return f"at least {with_interval((value, np.nan, np.nan), unit)}"
    return with_interval((value, low, high), unit)


def harm_sentence(harm: pd.DataFrame) -> str:
    """From the rows of `harm` for one point."""
    slowing = harm[harm["is_significant"] | harm["slowed_methods"].notna()]
    if slowing.empty:
        return _describe_no_slowdown(harm)
    row = next((row for _, row in slowing.iterrows() if row["is_significant"]), slowing.iloc[0])
    if row["is_significant"]:
        sentence = f"Under '{row['load']}' a checkpoint takes {slowdown_text(dict(row), 'x')} as long as alone"
        sentence += _rank_load(row, harm.drop(row.name))
    else:
        sentence = f"Under '{row['load']}' a checkpoint takes longer with {some_of(row['slowed_methods'].split('; '))}."
    if len(slowing) > 1:
        loads = [f"'{load}'" for load in slowing["load"].drop(row.name)]
        sentence += f" Checkpoints are also slower under {some_of(loads)}."
    return f"In this one allocation: {sentence}" if harm["allocations"].max() == 1 else sentence


def _rank_load(row: pd.Series[Any], others: pd.DataFrame) -> str:
    if others.empty:
        return "."
    if (others["slowdown_high"] < row["slowdown_low"]).all():
        return ", more than under any other load."
    if not (larger := others[others["slowdown"] > row["slowdown"]]).empty:
        return f". The estimate under '{larger['load'].iloc[0]}' is larger, but too uncertain to rank."
    return ". That is the largest estimate, but other loads' intervals overlap it."


def _describe_no_slowdown(harm: pd.DataFrame) -> str:
    if harm["has_interval_above_one"].any():
        return "Some slowdowns have an interval above 1, but none does once it is widened for the number of tests."
    if harm["slowdown"].isna().all():
        return "No round measured every checkpoint both alone and under a load."
    slowdown = slowdown_text(dict(harm.iloc[0]), "x")
    return f"These rounds show no load slowing the checkpoint for sure; the largest estimate is {slowdown}."


def ranking_sentences(rankings: pd.DataFrame) -> list[str]:
    """From the rows of `rankings` for one point."""
    changed = rankings[rankings["ranking"] == "changed"]
    sentences = [f"The ranking changes under '{row.load}': {row.overtaking}." for row in changed.itertuples()]
    if unclear := (rankings["ranking"] == "unclear").sum():
        sentences.append(
            f"Under {unclear} of {len(rankings)} loads the methods' order differs, but the change is not significant."
        )
    return sentences or ["The methods keep their order under every load."] * (not rankings.empty)


def interference_caveats(slowdowns: pd.DataFrame) -> list[str]:
    notes = [SINGLE_ALLOCATION_CAVEAT] * bool((slowdowns["allocations"] == 1).any())
    for state, text in (("warm", "read from a cache"), ("unknown", "may have read from a cache")):
        if loads := [f"'{load}'" for load in slowdowns.loc[slowdowns["load_cache_state"] == state, "load"].unique()]:
            notes.append(f"Cache state {state}: {some_of(loads)} {text}, so that bandwidth need not be the storage's.")
    if slowdowns["oversubscribed"].any():
        notes.append("Oversubscribed: the two sides also competed for cores, which is part of these slowdowns.")
    if slowdowns["emulated"].any():
        notes.append("Emulated nodes: the two sides shared one machine.")
    for status, verb in (("censored", "timed out"), ("failed", "failed"), ("unavailable", "was unavailable")):
        for row in slowdowns[slowdowns[status] > 0].to_dict("records"):
            notes.append(
                f"{row['method']} {verb} in {row[status]} of its rounds under '{row['load']}': {row['reason']}"
            )
    return notes
