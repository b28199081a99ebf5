"""The allocation is the independent unit."""

import numpy as np
import pytest
from scipy import stats

from allocation_noise import assign_allocations, build_loaded_rounds, measure_coverage, simulate_runs
from ckptlab.analysis.advice import advise
from ckptlab.analysis.comparison import compare
from ckptlab.analysis.interference import slowdowns
from ckptlab.analysis.scaling import scaling
from ckptlab.charts.wording import SINGLE_ALLOCATION_CAVEAT, caveats
from made_up import measurements, together

ONES = np.ones(12)


def simulate_three_allocations(table, allocation_sd=0.3):
    return simulate_runs(assign_allocations(table, 4), 2000, seed=1, round_sd=0.1, allocation_sd=allocation_sd)


def test_speedup_has_the_paired_interval_of_the_allocation_means():
    seconds = np.exp(np.random.default_rng(1).normal(size=(2, 12)))
    table = assign_allocations(measurements({"sync": seconds[0], "direct": seconds[1]}), 4)
    row = compare(table).iloc[0]
    interval = stats.ttest_rel(*np.log(seconds).reshape(2, 3, 4).mean(axis=2)).confidence_interval()
    assert [row["speedup_low"], row["speedup_high"]] == pytest.approx(np.exp(interval))
    assert list(row[["rounds", "pairs", "allocations", "speedup_allocations"]]) == [12, 12, 3, 3]


@pytest.mark.parametrize("allocation_sd", [0, 0.1, 1])
def test_equal_methods_are_covered_and_rarely_give_a_winner(allocation_sd):
    table = simulate_three_allocations(measurements({"sync": ONES, "direct": ONES}), allocation_sd)
    rows = compare(table).query("method == 'direct'")
    truths = {"seconds": 1, "speedup": 1, "spread": np.exp(np.hypot(0.1, 2**0.5 * allocation_sd))}
    assert min(measure_coverage(rows, name, truth) for name, truth in truths.items()) >= 0.93
    assert advise(table)["decided"].mean() <= 0.06


def test_efficiency_covers_under_allocation_effects():
    table = simulate_three_allocations(together(measurements({"sync": ONES}), measurements({"sync": ONES}, mu=4)))
    assert measure_coverage(scaling(table).query("mu == 4"), "efficiency", 1) >= 0.93


def test_slowdown_covers_under_allocation_effects():
    table = simulate_three_allocations(build_loaded_rounds(["sync"], ["stream"], len(ONES)))
    assert measure_coverage(slowdowns(table), "slowdown", 1) >= 0.93


def test_a_ratio_against_one_allocation_is_limited_to_it():
    table = together(
        measurements({"sync": [1, 2, 3]}, site="a", allocation="7"), measurements({"sync": [2, 3, 4]}, site="b")
    )
    rows = compare(table, by="site").query("site == 'b'")
    assert list(rows.iloc[0][["allocations", "speedup_allocations"]]) == [3, 1]
    assert caveats(rows) == [SINGLE_ALLOCATION_CAVEAT]


def test_equal_job_ids_at_two_sites_are_not_paired():
    table = together(measurements({"sync": [1, 10, 100]}, site="a"), measurements({"sync": [2, 20, 200]}, site="b"))
    row = compare(table, by="site").iloc[1]
    assert row["speedup_low"] < 1 < row["speedup_high"]
