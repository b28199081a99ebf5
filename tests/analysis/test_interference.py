import numpy as np
import pandas as pd
import pytest

from ckptlab.analysis.advice import advise
from ckptlab.analysis.interference import busy, harm, quiet, rankings, slowdowns
from ckptlab.analysis.intervals import ratio_of_means
from ckptlab.analysis.schedules import schedules
from ckptlab.analysis.stalls import stall_ratios
from ckptlab.analysis.summary import summarise
from ckptlab.charts import interference as charts
from ckptlab.charts.interference_details import schedule_sentence
from ckptlab.charts.interference_wording import harm_sentence, interference_caveats, slowdown_text
from ckptlab.charts.resilience import stall_headline
from made_up import GIB, many_runs, measurements, together

DRIFT = np.array([1, 3, 0.5, 2, 1.5, 0.8])
WOBBLE = np.exp([0.01, -0.01, 0.02, -0.02, 0.015, -0.015])


def alone(seconds, **columns):
    return measurements(seconds, role="checkpoint", condition="alone", **columns)


def under(load, seconds, **columns):
    sizes = {"load": load, "load_pattern": load, "load_nodes": 1, "load_ranks": 2, "overlap": 1.0}
    return measurements(seconds, **{"role": "checkpoint", "condition": "together"} | sizes | columns)


def test_each_side_is_compared_with_itself_alone_in_the_same_round():
    load = {"role": "load", "workload": "load"}
    table = together(
        alone({"sync": DRIFT}),
        under("stream", {"sync": 2 * DRIFT * WOBBLE}),
        under("stream", {"sync": 2 * DRIFT * WOBBLE}, bytes=2 * GIB, **load),
        under("stream", {"sync": DRIFT}, bytes=4 * GIB, **load, condition="alone", method=None, mode=None),
    )
    (row,) = slowdowns(table).to_dict("records")
    assert (row["slowdown"], row["load_slowdown"], row["combined"]) == pytest.approx((2, 4, 1.5 / 4))
    assert 1.95 < row["slowdown_low"] < 2 < row["slowdown_high"] < 2.05
    assert row["load_bandwidth_together"] == pytest.approx(2 * row["bandwidth_together"])
    assert summarise(table)["role"].tolist() == ["checkpoint"] * 2
    assert charts.stacked(slowdowns(table)).to_dict()["layer"][0]["mark"]["type"] == "bar"
    assert "2.00x [1.96, 2.04]" in charts.matrix(slowdowns(table)).to_json()


def test_a_time_out_counts_as_a_lower_bound_and_low_overlap_not_at_all():
    loaded = under("stream", {"sync": [2, 2, 16, None], "direct": [3, 3, 3, 3]})
    loaded.loc[2, ["status", "censored"]] = ["failed", True]
    table = together(alone({"sync": [1] * 4, "direct": [1] * 4}), loaded)
    row = slowdowns(table).set_index("method").loc["sync"]
    assert (row["slowdown"], row["rounds"], row["censored"], row["failed"]) == (pytest.approx(4), 3, 1, 1)
    assert np.isnan(row["slowdown_high"])
    assert slowdown_text(row) == "at least 4.00"
    assert advise(busy(table))["method"].tolist() == ["direct"]
    assert advise(quiet(table))["load"].isna().all()


def test_the_worst_load_and_a_change_of_ranking_are_found():
    table = together(
        alone({"sync": DRIFT, "direct": 2 * DRIFT * WOBBLE}),
        under("mild", {"sync": 1.5 * DRIFT * WOBBLE, "direct": 3 * DRIFT}),
        under("storm", {"sync": 9 * DRIFT * WOBBLE, "direct": 4 * DRIFT}),
        under("tie", {"sync": 3.001 * DRIFT * WOBBLE, "direct": 3 * DRIFT}),
    )
    assert harm(table)["load"].tolist() == ["storm", "tie", "mild"]
    assert "more than under any other" in harm_sentence(harm(table))
    found = rankings(table)
    assert found["ranking"].tolist() == ["same", "changed", "unclear"]
    assert found["overtaking"][1] == "direct overtakes sync"


def test_a_sure_slowdown_is_reported_although_the_largest_estimate_is_uncertain():
    table = together(
        alone({"sync": DRIFT}),
        under("erratic", {"sync": DRIFT * [0.5, 20, 0.6, 15, 1, 3]}),
        under("steady", {"sync": 1.79 * DRIFT * WOBBLE}),
    )
    assert harm_sentence(harm(table)).startswith("Under 'steady' a checkpoint takes 1.79x [")


def test_a_sure_slowdown_of_one_method_is_reported_although_the_mean_of_all_is_uncertain():
    loaded = under("stream", {"sync": DRIFT * [0.1, 20, 0.2, 15, 1, 0.3], "direct": 1.76 * DRIFT * WOBBLE})
    table = together(alone({"sync": DRIFT, "direct": DRIFT}), loaded)
    assert harm_sentence(harm(table)) == "Under 'stream' a checkpoint takes longer with direct."


def test_one_allocation_limits_a_slowdown_to_itself_and_changes_no_ranking():
    table = together(
        alone({"sync": DRIFT, "direct": 2 * DRIFT * WOBBLE}, allocation="job-1"),
        under("storm", {"sync": 9 * DRIFT * WOBBLE, "direct": 4 * DRIFT}, allocation="job-1"),
    )
    assert harm_sentence(harm(table)).startswith("In this one allocation")
    assert rankings(table)["ranking"].tolist() == ["unclear"]


@pytest.mark.parametrize(("fraction", "state"), [(None, "unknown"), (1.0, "warm"), (0.0, "cold")])
def test_a_read_load_states_its_cache(fraction, state):
    load = {"role": "load", "operation": "read", "cached_fraction": fraction}
    table = together(
        alone({"sync": DRIFT}),
        under("reads", {"sync": DRIFT}),
        under("reads", {"sync": DRIFT}, **load),
        under("reads", {"sync": DRIFT}, **load, condition="alone", method=None, mode=None),
    )
    rows = slowdowns(table)
    assert (rows["load_cache_state"][0], len(interference_caveats(rows))) == (state, state != "cold")


def test_the_schedule_summary_finds_a_sure_gain_after_an_uncertain_row():
    rows = pd.DataFrame({"load": ["a", "b"], "removed": 0.5, "removed_low": [-1, 0.4], "removed_high": [2, 0.6]})
    delays = dict.fromkeys(["delay_seconds", "delay_seconds_low", "delay_seconds_high"], 1.0)
    sentence = schedule_sentence(rows.assign(method="late", rounds=6, allocations=6, **delays))
    assert sentence.startswith("Under 'b', late removes 50.0 % [40.0, 60.0]")


def test_the_stall_summary_finds_a_sure_gain_although_the_shortest_stall_is_uncertain():
    stalls = {"blocking": 4 * DRIFT, "async": 2 * DRIFT * WOBBLE, "staged": DRIFT * [0.01, 20, 0.02, 15, 9, 3]}
    table = together(*(measurements({"sync": DRIFT}, mode=mode, stall_seconds=each) for mode, each in stalls.items()))
    assert "async stalls" in stall_headline(stall_ratios(table))


def test_noise_alone_gives_no_slowdown_and_no_change_of_ranking():
    equal = dict.fromkeys(["sync", "para", "direct"], np.ones(5))
    table = many_runs(together(alone(equal), under("idle", equal)), 600, seed=3, noise=0.2, drift=0.5)
    found = slowdowns(table)
    assert 0.93 < ((found["slowdown_low"] < 1) & (found["slowdown_high"] > 1)).mean() < 0.97
    assert (rankings(table)["ranking"] == "changed").mean() < 0.05


def test_fiellers_interval_covers_a_ratio_of_means():
    random = np.random.default_rng(1)
    below = pd.Series(random.normal(10, 3, 6 * 3000))
    ratio = ratio_of_means(0.6 * below + random.normal(0, 2, len(below)), below, pd.Series(below.index // 6))
    known = ~np.isnan(ratio.low)
    assert 0.935 < ((ratio.low < 0.6) & (ratio.high > 0.6))[known].mean() < 0.965


def test_the_adaptive_schedule_answers_for_all_stall_above_a_quiet_fixed_one():
    adaptive = {"settings": '{"schedule":"adaptive"}', "base_method": "sync"}
    ones = np.ones(6)
    table = together(
        alone({"sync": ones}, stall_seconds=1.0),
        alone({"late": ones}, stall_seconds=1.2, **adaptive),
        under("bursts", {"sync": ones}, stall_seconds=3 * WOBBLE),
        under("bursts", {"late": ones}, stall_seconds=1.5, **adaptive),
        under("bursts", {"late": ones}, operation="simulation", metric="delay_seconds", value=7.0, **adaptive),
        under("bursts", {"late": ones}, operation="simulation", metric="probe_seconds", value=0.1, **adaptive),
    )
    (row,) = schedules(table).to_dict("records")
    assert (row["removed"], row["delay_seconds"]) == pytest.approx((0.75, 7), rel=1e-3)
    assert row["removed_low"] < 0.75 < row["removed_high"]


@pytest.mark.parametrize("analysis", [slowdowns, harm, rankings, schedules])
def test_a_run_with_no_load_gives_no_rows(analysis):
    assert analysis(measurements({"sync": [1, 2]})).empty
