"""`compare` and `advise` on a history of runs."""

import numpy as np
import pandas as pd
import pytest

from ckptlab.analysis.advice import advise
from ckptlab.analysis.comparison import compare
from ckptlab.analysis.history import TimeWindow, parse_time_window, pool_runs
from ckptlab.errors import UserError
from made_up import GIB, measurements, together

DAYS = pd.date_range("2025-01-01", periods=60)
WOBBLE = np.exp(0.02 * (-1) ** np.arange(len(DAYS)))


def import_bandwidths(lab, key, bandwidths):
    """A line a day for each value of `key`, each at its own hour, with a bandwidth and no duration or size."""
    lines = [
        pd.DataFrame(
            {"time": DAYS + pd.Timedelta(hours=hour), key: name, "operation": "write", "Bandwidth (GiB/s)": values}
        )
        for hour, (name, values) in enumerate(bandwidths.items())
    ]
    pd.concat(lines).to_csv(lab.folder / "history.csv", index=False)
    lab("import", "history.csv")


def test_sites_are_compared_over_the_whole_history_or_the_window(lab):
    import_bandwidths(lab, "site", {"a": 10 * WOBBLE, "b": np.where(DAYS < "2025-02-28", 5, 20) * WOBBLE})
    _, row = lab.json("compare", "--by", "site")
    assert (row["run"], row["allocations"]) == ("history 2025-01-01 to 2025-03-01", 60)
    assert row["speedup"] == pytest.approx(0.5 * 4 ** (2 / 60))
    _, row = lab.json("compare", "--by", "site", "--since", "2025-02-01", "--until", "2025-02-10")
    assert (row["rounds"], row["speedup"], row["seconds"]) == (10, pytest.approx(0.5), None)
    assert row["bandwidth_bytes_per_s"] == pytest.approx(5 * GIB)


def test_advice_compares_every_method_of_a_history(lab):
    import_bandwidths(lab, "method", {"fast": 9 * WOBBLE, "middle": 6 * WOBBLE, "slow": 3 * WOBBLE})
    assert "use fast: 1.50 [" in lab("advise").stdout
    one_day = lab("advise", "--until", "2025-01-01").stdout
    assert ("undecided: cannot be told apart" in one_day, "use " in one_day) == (True, False)


def test_methods_from_different_periods_decide_nothing():
    table = measurements(
        {"old": [1, 1.1, 1], "new": [5, 5, 5.1]},
        origin="imported",
        allocation=None,
        time=DAYS[:6].tz_localize("UTC"),
        run=list("abcdef"),
    )
    row = advise(pool_runs(table, TimeWindow())).iloc[0]
    assert list(row[["method", "tied_with", "has_period_mismatch", "decided"]]) == ["old", "", True, False]


def test_sizes_that_vary_within_a_series_are_compared_by_bandwidth():
    sizes = np.array([1, 8, 2, 1, 1, 64])
    seconds = {"sync": 2.0 * sizes[:3], "direct": 1.0 * sizes[3:]}
    row = compare(measurements(seconds, bytes=sizes * GIB, point=None, series="one", ranks=4)).iloc[0]
    assert list(row[["speedup", "bandwidth_bytes_per_s", "rounds"]]) == pytest.approx([2, GIB, 3])


def test_measured_runs_are_pooled_only_in_a_window_and_keep_their_pairs():
    table = together(
        *(
            measurements(
                {"sync": [2 * day, 6], "direct": [day, 3]},
                run=f"run-{day}",
                allocation=f"job-{day}",
                time=DAYS[day].tz_localize("UTC"),
            )
            for day in (1, 2, 3)
        )
    )
    assert pool_runs(table, TimeWindow())["run"].nunique() == 3
    row = compare(pool_runs(table, parse_time_window("2025-01-03", None))).iloc[0]
    assert list(row[["pairs", "speedup_allocations", "speedup"]]) == pytest.approx([4, 2, 2])


@pytest.mark.parametrize(
    ("since", "until", "message"),
    [
        ("yesterday", None, "--since is 'yesterday'"),
        ("2026-02-01", "2026-01-01", "is after"),
        ("2030-01-01", None, "are from 2026-01-01"),
    ],
)
def test_a_bad_or_empty_window_is_refused(since, until, message):
    with pytest.raises(UserError, match=message):
        pool_runs(measurements({"sync": [1]}), parse_time_window(since, until))
