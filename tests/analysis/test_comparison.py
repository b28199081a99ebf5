import numpy as np
import pandas as pd
import pytest
from scipy import stats

from ckptlab.analysis.comparison import compare
from ckptlab.analysis.configurations import configuration_differences
from ckptlab.errors import UserError
from made_up import measurements, together

SLOW = [4.0, 5.1, 3.7, 8.0, 4.4]
FAST = [2.1, 2.4, 2.0, 3.7, 2.3]
SPEEDUP = ["speedup", "speedup_low", "speedup_high"]


def test_methods_are_paired_by_round_as_scipy_pairs_them():
    rows = compare(measurements({"sync": SLOW, "direct": FAST})).set_index("method")
    interval = np.exp(stats.ttest_rel(np.log(SLOW), np.log(FAST)).confidence_interval())
    assert list(rows.loc["direct", SPEEDUP]) == pytest.approx([stats.gmean(SLOW) / stats.gmean(FAST), *interval])
    assert list(rows.loc["direct", ["baseline", "pairs"]]) == ["sync", 5]
    assert list(rows.loc["sync", SPEEDUP]) == [1, 1, 1]


def test_only_rounds_where_both_are_ok_are_paired():
    row = compare(measurements({"sync": [2, None, 6, 100], "direct": [1, 50, 3, None]})).iloc[0]
    assert list(row[["method", "pairs"]]) == ["direct", 2]
    assert row["speedup"] == pytest.approx(2)


def test_methods_that_share_no_round_get_welchs_interval():
    rows = compare(measurements({"sync": SLOW, "direct": FAST}, round=None, allocation=None)).set_index("method")
    interval = np.exp(stats.ttest_ind(np.log(SLOW), np.log(FAST), equal_var=False).confidence_interval())
    assert list(rows.loc["direct", ["pairs", "speedup_allocations"]]) == [0, 1]
    assert list(rows.loc["direct", SPEEDUP]) == pytest.approx([stats.gmean(SLOW) / stats.gmean(FAST), *interval])


def test_the_default_baseline_is_the_first_working_method_where_sync_has_no_round():
    table = together(
        measurements({"direct": [1], "sync": [2]}),
        measurements({"direct": [None], "pacnt": [1], "para": [2], "sync": [None]}, mu=2),
    )
    assert compare(table).groupby("mu")["baseline"].agg(set).to_dict() == {1: {"sync"}, 2: {"pacnt"}}


@pytest.mark.parametrize("column", ["run", "scratch", "options", "point", "operation"])
def test_a_method_is_never_paired_with_a_baseline_from_another_case(column):
    table = together(measurements({"sync": SLOW}), measurements({"direct": FAST}, **{column: "other"}))
    row = compare(table, baseline="sync").set_index("method").loc["direct"]
    assert row[SPEEDUP].isna().all()


def test_an_unknown_baseline_is_refused_with_the_nearest_name():
    with pytest.raises(UserError, match="Did you mean 'pacnt'"):
        compare(measurements({"pacnt": FAST}), baseline="pacent")


@pytest.mark.parametrize("by", ["partition", "scratch", "site", "run"])
def test_places_and_runs_are_compared_as_welch_does(by):
    table = together(measurements({"sync": SLOW}, **{by: "a"}), measurements({"sync": FAST[:3]}, **{by: "b"}))
    rows = compare(table, by=by).set_index(by)
    interval = np.exp(stats.ttest_ind(np.log(SLOW), np.log(FAST[:3]), equal_var=False).confidence_interval())
    assert list(rows.loc["b", SPEEDUP]) == pytest.approx([stats.gmean(SLOW) / stats.gmean(FAST[:3]), *interval])
    assert list(rows.loc["a", SPEEDUP]) == [1, 1, 1]


@pytest.mark.parametrize("column", ["options", "settings", "point", "origin", "scratch", "site"])
def test_a_row_with_no_counterpart_gets_no_ratio(column):
    table = together(
        measurements({"sync": SLOW}, partition="a"),
        measurements({"sync": FAST}, partition="b", **{column: "other"}),
    )
    assert compare(table, by="partition").set_index("partition").loc["b", SPEEDUP].isna().all()


def on_day(day, seconds, **columns):
    return measurements({"sync": [seconds] * 2}, time=pd.Timestamp(2026, 1, day, tz="UTC"), **columns)


def test_the_default_baseline_run_is_the_oldest():
    rows = compare(together(on_day(1, 4, run="z"), on_day(2, 1, run="a")), by="run").set_index("run")
    assert list(rows.loc["a", SPEEDUP]) == pytest.approx([4, 4, 4])


def test_a_counterpart_from_the_same_run_wins_over_a_newer_one():
    table = together(
        on_day(1, 2, run="old", partition="a"),
        on_day(1, 1, run="old", partition="b"),
        on_day(2, 8, run="new", partition="a"),
    )
    row = compare(table, by="partition").set_index("partition").loc["b"]
    assert (row["speedup"], row["baseline_run"]) == (pytest.approx(2), "old")


def test_a_site_is_compared_with_the_newest_run_of_the_baseline_site():
    table = together(
        on_day(1, 2, run="old", site="a"),
        on_day(2, 8, run="new", site="a"),
        on_day(3, 1, run="away", site="b", partition="genoa", scratch="/lustre"),
    )
    row = compare(table, by="site").set_index("site").loc["b"]
    assert (row["speedup"], row["baseline_run"]) == (pytest.approx(8), "new")


def test_runs_are_told_apart_by_what_was_asked_and_what_was_recorded():
    table = together(
        measurements({"sync": SLOW}, run="a", software='{"mpi":"4.1","hdf5":"1.14"}'),
        measurements({"sync": SLOW}, run="b", software='{"mpi":"5.0","hdf5":"1.14"}', options='{"ghost_cells":2}'),
        measurements({"sync": FAST}, run="c", software='{"mpi":"4.1","hdf5":"1.14"}'),
        measurements({"sync": FAST, "para": SLOW}, run="d", software='{"mpi":"4.1","hdf5":"1.14"}'),
    )
    assert configuration_differences(table, "a").to_numpy().tolist() == [
        ["b", "ghost_cells: not set -> 2", "mpi: 4.1 -> 5.0"],
        ["c", "", ""],
        ["d", "method: sync -> para | sync", ""],
    ]
