import numpy as np
import pandas as pd
import pytest
from scipy import stats

from ckptlab.analysis.advice import advise
from ckptlab.analysis.comparison import compare
from ckptlab.analysis.scaling import scaling
from ckptlab.analysis.summary import summarise
from ckptlab.charts.wording import caveats
from made_up import GIB, measurements, together

ANALYSES = [summarise, compare, lambda table: compare(table, by="site"), scaling, advise]


def test_means_and_spread_match_values_worked_by_hand():
    row = summarise(measurements({"sync": [1, 2, 4]})).iloc[0]
    assert row["seconds"] == pytest.approx(2)
    assert row["bandwidth_bytes_per_s"] == pytest.approx(GIB / 2)
    assert row["mean_seconds"] == pytest.approx(7 / 3)
    assert row["mean_bandwidth_bytes_per_s"] == pytest.approx(GIB * 1.75 / 3)
    assert row["spread"] == pytest.approx(2)
    assert row["max_over_min"] == 4


def test_duration_interval_is_scipys_widened_mostly_on_the_slow_side():
    times = [1.0, 1.3, 0.9, 2.2, 1.1]
    logs = np.log(times)
    row = summarise(measurements({"sync": times, "para": [9, 8]})).set_index("method").loc["sync"]
    margins = np.array(stats.ttest_1samp(logs, 0).confidence_interval()) - logs.mean()
    low, high = np.exp(logs.mean() + margins * (1 + np.array([0.3, 3]) / np.sqrt(5)))
    assert [row["seconds_low"], row["seconds_high"]] == pytest.approx([low, high])
    assert [row["bandwidth_low"], row["bandwidth_high"]] == pytest.approx([GIB / high, GIB / low])
    spreads = np.exp(logs.std(ddof=1) * np.sqrt(4 / stats.chi2.ppf([0.975, 0.025], 4)))
    assert [row["spread_low"], row["spread_high"]] == pytest.approx(spreads)


def test_one_round_gives_a_value_with_no_interval():
    row = summarise(measurements({"sync": [3]})).iloc[0]
    assert row["seconds"] == pytest.approx(3)
    assert row[["seconds_low", "bandwidth_high", "spread", "spread_high", "max_over_min"]].isna().all()


def test_a_failed_round_is_counted_but_its_time_is_not():
    table = measurements({"sync": [2, None, 2]})
    table.loc[1, "seconds"] = 0.001
    table.loc[1, ["filesystem", "bytes", "files"]] = None
    (row,) = summarise(table).to_dict("records")
    assert (row["rounds"], row["allocations"], row["failed"], row["reason"]) == (2, 2, 1, "disk full")
    assert row["seconds"] == pytest.approx(2)


def test_a_method_with_no_ok_round_keeps_an_empty_row():
    table = together(
        measurements({"sync": [1, 1]}),
        measurements({"subfiling": [None, None]}, status="unavailable", reason="not in this HDF5"),
    )
    row = summarise(table).set_index("method").loc["subfiling"]
    assert list(row[["rounds", "failed", "unavailable", "reason"]]) == [0, 0, 2, "not in this HDF5"]
    assert row[["seconds", "bandwidth_bytes_per_s", "mean_seconds"]].isna().all()


def test_close_timing_changes_writes_and_leaves_reads():
    table = together(measurements({"sync": [4]}), measurements({"sync": [6]}, operation="read"))
    rows = summarise(table, "close").set_index("operation")
    assert rows["seconds"].to_dict() == pytest.approx({"write": 2, "read": 6})
    assert rows.loc["write", "bandwidth_bytes_per_s"] == pytest.approx(GIB / 2)


def test_a_missing_close_time_is_not_replaced_by_the_durable_one():
    row = summarise(measurements({"sync": [4]}, close_seconds=np.nan), "close").iloc[0]
    assert np.isnan(row["seconds"])
    assert (row["rounds"], row["reason"]) == (0, "no such time was recorded")


@pytest.mark.parametrize(
    "column",
    ["run", "site", "partition", "scratch", "origin", "options", "settings", "mode", "role", "series"],
)
def test_rows_that_differ_in_identity_are_never_pooled(column):
    table = together(measurements({"sync": [1, 1]}), measurements({"sync": [9, 9]}, **{column: "other"}))
    assert sorted(summarise(table)["seconds"]) == pytest.approx([1, 9])


def test_sizes_stay_apart_when_no_point_is_named():
    table = together(*(measurements({"sync": [mu, mu]}, mu=mu, point=None) for mu in (1, 2)))
    assert list(summarise(table)["seconds"]) == pytest.approx([1, 2])


def test_rows_that_hold_another_metric_are_left_out():
    table = together(measurements({"sync": [1]}), measurements({"sync": [50]}, metric="peak_memory"))
    assert list(summarise(table)["seconds"]) == [1]


@pytest.mark.parametrize("analysis", ANALYSES)
def test_a_caveat_on_one_round_reaches_the_result(analysis):
    flags = {"oversubscribed": [False, True], "emulated": [None, True], "cached_fraction": [0.0, 0.9]}
    row = analysis(measurements({"sync": [1, 2]}, **flags)).iloc[0]
    assert list(row[list(flags)]) == [True, True, 0.9]


@pytest.mark.parametrize("analysis", ANALYSES)
@pytest.mark.parametrize(
    ("fractions", "state", "phrase"),
    [([0, 0], "cold", None), ([0, None], "unknown", "is unknown"), ([None, 0.99], "warm", "not cold")],
)
def test_a_read_is_cold_only_if_every_round_is_known_to_be(analysis, fractions, state, phrase):
    rows = analysis(measurements({"sync": [1, 2]}, operation="read", cached_fraction=fractions))
    assert list(rows["cache_state"]) == [state]
    assert [phrase in note for note in caveats(rows)] == ([True] if phrase else [])


@pytest.mark.parametrize("analysis", ANALYSES)
def test_an_empty_table_gives_the_usual_columns(analysis):
    table = measurements({"sync": [1, 2]})
    result = analysis(table.iloc[:0])
    assert result.empty
    assert list(result.columns) == list(analysis(table).columns)


@pytest.mark.parametrize("analysis", ANALYSES)
def test_a_table_of_little_more_than_times_is_analysed(analysis):
    table = measurements({"sync": [1, 4]})
    for name in table.columns.difference(["status", "seconds"]):
        table[name] = pd.Series(None, index=table.index, dtype=table[name].dtype)
    assert list(analysis(table)["seconds"]) == pytest.approx([2])


@pytest.mark.parametrize("analysis", ANALYSES)
def test_row_order_and_index_do_not_matter(analysis):
    table = together(
        measurements({"sync": [1, 2, 3], "para": [5, None, 4]}),
        measurements({"sync": [2, 5, 3], "para": [7, 9, 8]}, mu=2),
    )
    shuffled = table.sample(frac=1, random_state=1).set_axis([0] * len(table))
    pd.testing.assert_frame_equal(analysis(shuffled), analysis(table))
