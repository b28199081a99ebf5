import numpy as np
import pytest
from scipy import stats

from ckptlab.analysis.advice import advise, mark_extrapolation
from ckptlab.charts.wording import caveats, headline
from made_up import many_runs, measurements, together

FAST = [1.0, 1.1, 0.9, 1.05, 1.0]
SLOW = [2.0, 2.1, 1.9, 2.2, 2.1]
SLOWEST = [5.0, 5.2, 4.9, 5.5, 5.1]


def test_a_clear_winner_is_decided_with_an_interval_widened_for_its_rivals():
    (row,) = advise(measurements({"para": SLOWEST, "sync": SLOW, "direct": FAST})).to_dict("records")
    assert (row["method"], row["runner_up"], row["tied_with"], row["decided"]) == ("direct", "sync", "", True)
    deleted = np.log((sum(SLOW) - np.array(SLOW)) / (sum(FAST) - np.array(FAST)))
    weights = np.array(SLOW) / sum(SLOW) + np.array(FAST) / sum(FAST)
    margin = stats.t.ppf(1 - 0.025 / 2, weights.sum() ** 2 / (weights**2).sum() - 1) * np.sqrt(4 * deleted.var())
    expected = np.mean(SLOW) / np.mean(FAST) * np.exp([0, -margin, margin])
    assert [row["speedup"], row["speedup_low"], row["speedup_high"]] == pytest.approx(expected)
    assert row["confidence"] == pytest.approx(0.975)


def test_every_method_that_cannot_be_told_apart_is_listed():
    times = {"direct": FAST, "sync": SLOW, "para": [0.5, 30, 0.7, 2, 0.9], "pacnt": [1.1, 1, 1, 1, 1.1]}
    row = advise(measurements(times)).iloc[0]
    assert (row["method"], row["tied_with"], row["decided"]) == ("direct", "pacnt; para", False)


def test_rare_slow_rounds_count_in_full_and_the_tail_is_shown():
    advice = advise(measurements({"erratic": [60] * 8 + [600] * 2, "steady": [120] * 10}))
    assert list(advice.loc[0, ["method", "heavy_tailed", "speedup"]]) == ["steady", "erratic", pytest.approx(168 / 120)]
    assert "Heavy tail: single rounds of erratic took up to 10.0 times their median." in caveats(advice)


def test_enough_rounds_decide_for_the_lower_arithmetic_mean_against_the_lower_geometric_mean():
    row = advise(measurements({"erratic": ([60] * 8 + [600] * 2) * 20, "steady": [120] * 200})).iloc[0]
    assert (row["method"], row["decided"]) == ("steady", True)


def test_one_allocation_gives_a_lead_but_decides_nothing():
    advice = advise(measurements({"direct": FAST, "sync": SLOW}, allocation="job-1"))
    assert list(advice.loc[0, ["tied_with", "speedup_allocations", "decided"]]) == ["", 1, False]
    assert "in this one allocation" in headline(advice)


@pytest.mark.parametrize(
    ("ranks", "size", "factor", "decided"), [(4, None, 2, True), (512, 2**30, 256, False), (2, 2**20, 1024, False)]
)
def test_a_far_point_decides_nothing(ranks, size, factor, decided):
    row = mark_extrapolation(advise(measurements({"direct": FAST, "sync": SLOW})), ranks, size).iloc[0]
    assert (row["extrapolation_factor"], row["decided"]) == (factor, decided)


def test_a_lead_over_reads_from_a_cache_is_not_decided():
    table = measurements({"direct": SLOW, "sync": FAST}, operation="read", cached_fraction=[0] * 5 + [1] * 5)
    assert list(advise(table).loc[0, ["cache_state", "decided"]]) == ["warm", False]


def test_one_round_decides_nothing():
    row = advise(measurements({"direct": [1], "sync": [100]})).iloc[0]
    assert (row["tied_with"], row["decided"]) == ("sync", False)


def test_a_winner_that_failed_a_round_is_not_decided():
    row = advise(measurements({"direct": [*FAST[:4], None], "sync": SLOW})).iloc[0]
    assert list(row[["method", "tied_with", "failed", "decided"]]) == ["direct", "", 1, False]


def test_methods_with_no_ok_round_are_named_and_never_win():
    rows = advise(together(measurements({"sync": SLOW, "direct": [None]}), measurements({"direct": [None]}, mu=2)))
    assert list(rows["method"].fillna("none")) == ["sync", "none"]
    assert list(rows["not_measured"]) == ["direct", "direct"]
    assert not rows["decided"].any()


@pytest.mark.parametrize("methods", [2, 3, 6, 12])
def test_equal_methods_rarely_give_a_lone_winner(methods):
    table = measurements({f"m{number}": [1] * 5 for number in range(methods)})
    advice = advise(many_runs(table, 3000, seed=methods, noise=0.2, drift=0.3))
    assert len(advice) == 3000
    assert advice["decided"].mean() <= 0.06


def test_a_method_twice_as_fast_is_nearly_always_found():
    table = measurements({"direct": [1] * 5} | {f"m{number}": [2] * 5 for number in range(4)})
    advice = advise(many_runs(table, 500, seed=1, noise=0.1, drift=0.3))
    assert (advice["decided"] & (advice["method"] == "direct")).mean() > 0.95
