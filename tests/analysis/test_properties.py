"""What the statistics must satisfy for any times at all."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from ckptlab.analysis.comparison import compare
from ckptlab.analysis.summary import summarise
from made_up import measurements

TIME = st.floats(1e-4, 1e4)
ROUNDS = st.lists(st.tuples(TIME, TIME), min_size=3, max_size=12).map(np.array)
SPEEDUP = ["speedup", "speedup_low", "speedup_high"]
few = settings(max_examples=15)


def table_of(rounds):
    return measurements({"sync": rounds[:, 0], "direct": rounds[:, 1]})


def speedup(table, baseline="sync"):
    compared = compare(table, baseline=baseline)
    return compared.loc[compared["method"] != baseline, SPEEDUP].to_numpy()[0]


@few
@given(ROUNDS)
def test_a_duration_has_scipys_interval_widened_on_the_log_scale(rounds):
    row = summarise(table_of(rounds)).set_index("method").loc["sync"]
    logs = np.log(rounds[:, 0])
    margin = stats.t.ppf(0.975, len(logs) - 1) * stats.sem(logs)
    skew = max(len(logs), 5) ** -0.5
    expected = stats.gmean(rounds[:, 0]) * np.exp(margin * np.array([0, -1 - 0.3 * skew, 1 + 3 * skew]))
    assert row[["seconds", "seconds_low", "seconds_high"]].tolist() == pytest.approx(expected, rel=1e-6)


@few
@given(ROUNDS, st.data())
def test_a_speedup_ignores_whatever_hits_a_whole_round(rounds, data):
    drift = np.array(data.draw(st.lists(st.floats(0.01, 100), min_size=len(rounds), max_size=len(rounds))))
    assert speedup(table_of(rounds * drift[:, None])) == pytest.approx(speedup(table_of(rounds)), rel=1e-6)


@few
@given(ROUNDS)
def test_swapping_the_baseline_inverts_a_speedup(rounds):
    table = table_of(rounds)
    assert speedup(table, "direct")[[0, 2, 1]] == pytest.approx(1 / speedup(table), rel=1e-6)


@few
@given(ROUNDS, st.integers(0, 1000))
def test_the_order_of_rows_does_not_matter(rounds, seed):
    table = table_of(rounds)
    pd.testing.assert_frame_equal(compare(table.sample(frac=1, random_state=seed)), compare(table))
