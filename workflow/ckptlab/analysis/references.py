"""What one new round of a series should reach, judged by its history."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ckptlab.analysis.noise import TO_DEVIATION
from ckptlab.analysis.observations import BANDWIDTH, NAMES
from ckptlab.analysis.regressions import changes, observations
from ckptlab.results.acceptances import Acceptance

FEWEST_RUNS = 3
# A round may fall short by the most of these: a share of the level, deviations, and all but the rarest bad rounds.
LEAST_TOLERANCE = 0.1
DEVIATIONS = 4
RAREST = 0.01


def references(table: pd.DataFrame, acceptances: Sequence[Acceptance] = ()) -> pd.DataFrame:
    """A row for each series of bandwidths: NAMES, its `reference`, and `lower`, where -0.2 allows 20 % less.

    The reference is the present level. While a regression is open or unconfirmed it is the level before that, so
    that a slow system does not become its own standard until someone accepts it.
    """
    observed = observations(table)
    observed = observed[observed["quantity"] == BANDWIDTH]
    steps = changes(observed, acceptances).dropna(subset="before").sort_values("time")
    steps = steps[(steps["statistic"] == "median") & (steps["status"] != "reconfigured")]
    rows = []
    for series, runs in observed[observed["value"] > 0].groupby("series"):
        if len(runs) < FEWEST_RUNS:
            continue
        own = steps[steps["series"] == series]
        if not (doubted := own[own["status"].isin(["open", "unconfirmed", "superseded"])]).empty:
            first = doubted.iloc[0]
            runs = runs[runs["time"].between(first["before_from"], first["before_until"])]
        elif not own.empty:
            runs = runs[runs["time"] >= own["time"].iloc[-1]]
        reference = runs["value"].median()
        chosen = (table["series"] == series) & table["run"].isin(runs["run"]) & (table[BANDWIDTH] > 0)
        logs = np.log(table.loc[chosen, BANDWIDTH].to_numpy() / reference)
        usual = min(-DEVIATIONS * TO_DEVIATION * np.median(abs(logs)), np.quantile(logs, RAREST))
        rows.append([*runs.iloc[-1][NAMES], reference, min(-LEAST_TOLERANCE, np.expm1(usual))])
    return pd.DataFrame(rows, columns=[*NAMES, "reference", "lower"])
