"""With 5 rounds of log-normal noise, a 95 % interval holds the true value in about 95 % of runs."""

import numpy as np
import pytest
from scipy import stats

from allocation_noise import measure_coverage, simulate_runs
from ckptlab.analysis.comparison import compare
from ckptlab.analysis.scaling import scaling
from ckptlab.analysis.summary import summarise
from made_up import GIB, many_runs, measurements, together

RUNS = 4000
NOISE = 0.3


def assert_covers(rows, name, truth):
    assert len(rows) == RUNS
    covered = (rows[f"{name}_low"] <= truth) & (truth <= rows[f"{name}_high"])
    # Welch's interval is a little wide at 5 rounds, and 4000 runs leave a standard error of 0.35 %.
    assert 0.938 <= covered.mean() <= 0.968


def test_spread_interval_covers():
    table = many_runs(measurements({"sync": [2] * 5}), RUNS, seed=1, noise=NOISE)
    assert_covers(summarise(table), "spread", np.exp(NOISE))


@pytest.mark.parametrize("is_skewed", [False, True])
@pytest.mark.parametrize(("name", "truth"), [("seconds", 2), ("bandwidth", GIB / 2)])
def test_duration_and_bandwidth_cover_one_sided_noise_within_the_width_limit(name, truth, is_skewed):
    table = simulate_runs(
        measurements({"sync": [2] * 5}), RUNS, seed=1, round_sd=NOISE, allocation_sd=0, is_skewed=is_skewed
    )
    rows = summarise(table)
    assert measure_coverage(rows, name, truth) >= 0.95
    t_width = 2 * stats.t.ppf(0.975, 4) * np.log(rows["spread"]) / np.sqrt(5)
    assert (np.log(rows[f"{name}_high"] / rows[f"{name}_low"]) <= 1.75 * t_width).all()


def test_paired_speedup_covers_when_whole_rounds_drift():
    table = many_runs(measurements({"sync": [3] * 5, "direct": [1] * 5}), RUNS, seed=2, noise=NOISE, drift=1)
    assert_covers(compare(table).query("method == 'direct'"), "speedup", 3)


def test_unpaired_ratio_covers_when_one_side_is_noisier():
    table = together(
        many_runs(measurements({"sync": [3] * 5}, partition="a"), RUNS, seed=3, noise=NOISE),
        many_runs(measurements({"sync": [2] * 5}, partition="b"), RUNS, seed=4, noise=NOISE / 3),
    )
    assert_covers(compare(table, by="partition").query("partition == 'b'"), "speedup", 1.5)


def test_efficiency_covers():
    sweep = together(measurements({"sync": [3] * 5}), measurements({"sync": [4] * 5}, mu=4))
    assert_covers(scaling(many_runs(sweep, RUNS, seed=5, noise=NOISE)).query("mu == 4"), "efficiency", 0.75)
