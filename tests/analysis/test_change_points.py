import os
from itertools import combinations, pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ckptlab.analysis import partition
from ckptlab.analysis.change_points import LASTING_RUNS, find_steps
from ckptlab.analysis.step_sizes import step_size
from histories import levels


def found(values, direction=1):
    return [(step.at, step.lasting) for step in find_steps(values, direction).steps]


@pytest.mark.parametrize(
    ("stretches", "expected"),
    [
        ([(100, 100)], []),
        ([(5, 100), (5, 60)], [(5, True)]),
        ([(8, 100), (200, 60)], [(8, True)]),
        ([(40, 100), (30, 70), (40, 50)], [(40, True), (70, True)]),
        ([(40, 100), (12, 60), (40, 100)], [(40, True), (52, True)]),
        ([(2000, 100), (2500, 70), (500, 100)], [(2000, True), (4500, True)]),
    ],
)
def test_lasting_steps_are_found_at_their_first_run(stretches, expected):
    assert found(levels(*stretches)) == expected


@pytest.mark.parametrize(("runs", "level"), [(1, 5), (4, 50), (9, 50), (1, 300), (19, 150)])
def test_a_spell_that_has_passed_is_no_change(runs, level):
    assert found(levels((60, 100), (runs, level), (60, 100))) == []


def test_a_step_below_the_threshold_is_left_out_however_clear():
    values = levels((50, 100), (50, 97), noise=0.001)
    assert (found(values), len(find_steps(values, 1, threshold=0.02).steps)) == ([], 1)


@pytest.mark.parametrize("runs", range(1, 8))
def test_a_sharp_drop_is_unconfirmed_until_it_has_lasted(runs):
    assert found(levels((40, 100), (runs, 50))) == [(40, runs >= LASTING_RUNS)]


def test_only_a_move_for_the_worse_is_unconfirmed():
    rise = levels((40, 100), (2, 200))
    assert [found(rise, direction) for direction in (1, -1, 0)] == [[], [(40, False)], [(40, False)]]


def test_a_bad_night_like_earlier_ones_is_not_reported_but_two_in_a_row_are():
    earlier = [(20, 100), (1, 50), (20, 100)]
    assert (found(levels(*earlier, (1, 50))), found(levels(*earlier, (2, 50)))) == ([], [(41, False)])


def test_a_slow_drift_shows_as_steps_that_add_up_to_it():
    values = np.linspace(1, 0.6, 200) * levels((200, 100))
    first, *_, last = find_steps(values, 1).steps
    assert np.median(values[last.at :]) / np.median(values[: first.at]) < 0.7


def test_in_heavy_tailed_noise_alarms_are_rare_and_the_intervals_cover_the_step():
    random = np.random.default_rng(5)
    alarms = covered = located = 0
    for _ in range(200):
        values = np.exp(0.05 * random.standard_t(2, 100))
        alarms += any(lasting for _, lasting in found(values))
        values[60:] *= 0.75
        (step, *_), dependence = find_steps(values, 1)
        size = step_size(values[: step.at], values[step.at : step.end], dependence, lasting=True)
        covered += size.relative_change_low < -0.25 < size.relative_change_high
        located += step.earliest <= 60 <= step.latest
    assert alarms <= 2
    assert 180 <= covered < 200
    assert located >= 185


def generate_mode_switches(rng, run_count, dwell_runs):
    modes = (rng.random(run_count) < 1 / dwell_runs).cumsum() % 2
    return np.where(modes, 60, 100) * np.exp(rng.normal(0, 0.03, run_count))


@pytest.mark.parametrize(("run_count", "dwell_runs"), [(30, 2), (120, 2), (120, 5), (300, 2)])
def test_random_switches_between_two_modes_are_not_steps(run_count, dwell_runs):
    rng = np.random.default_rng(1)
    cases = [found(generate_mode_switches(rng, run_count, dwell_runs)) for _ in range(100)]
    assert sum(any(lasting for _, lasting in steps) for steps in cases) <= 3


def test_a_series_that_stops_switching_and_stays_in_its_slow_mode_has_a_step():
    switching = np.tile([100, 60, 100, 100, 60, 100], 10)
    values = np.append(switching, np.full(30, 60)) * levels((90, 1))
    assert [abs(at - 60) <= 2 for at, _ in found(values)] == [True]


def test_an_outage_as_deep_as_a_few_outliers_is_not_a_mode_switch():
    values = levels((50, 100), (14, 10), (56, 80))
    values[[10, 30, 80, 100]] = 10
    assert found(values) == [(50, True), (64, True)]


def test_a_drop_in_30_runs_of_skewed_noise_is_found_with_few_false_alarms():
    rng = np.random.default_rng(3)
    hit_count = alarm_count = 0
    for _ in range(200):
        values = np.exp(rng.normal(0, 0.04, 30) - rng.exponential(0.2, 30))
        alarm_count += bool(found(values))
        values[18:] *= 0.75
        hit_count += any(abs(at - 18) <= 5 for at, _ in found(values))
    assert hit_count >= 170
    assert alarm_count <= 20


@pytest.mark.parametrize("seed", range(5))
def test_the_partition_is_the_best_of_all(seed, monkeypatch):
    monkeypatch.setattr(partition, "_BLOCK", 4)
    totals = np.random.default_rng(seed).normal(size=(3, 11)).cumsum(axis=1)
    totals -= totals[:, :1]

    def score(cuts):
        return sum((totals[:, end] - totals[:, start]).max() - 1 for start, end in pairwise([0, *cuts, 10]))

    every = (cuts for count in range(10) for cuts in combinations(range(1, 10), count))
    assert score(partition.best_partition(totals, 1)) == pytest.approx(max(map(score, every)))


@pytest.mark.filterwarnings("error")
@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    st.lists(st.tuples(st.integers(1, 25), st.floats(width=32, allow_nan=False, allow_infinity=False)), min_size=1),
    st.sampled_from([0, 0.05]),
    st.sampled_from([-1, 0, 1]),
)
def test_any_values_give_steps_in_order(stretches, noise, direction):
    values = levels(*stretches, noise=noise)
    for step in find_steps(values, direction).steps:
        assert 0 <= step.start < step.at < step.end <= len(values)
        assert 0 < step.earliest <= step.at <= step.latest < len(values)
        size = step_size(values[step.start : step.at], values[step.at : step.end], 1, lasting=step.lasting)
        assert size.before != size.after


def test_the_known_steps_of_a_year_on_cori_are_found():
    folder = Path(os.environ.get("CKPTLAB_TEST_SAMPLES", "/nonexistent")) / "series"
    if not folder.is_dir():
        pytest.skip("CKPTLAB_TEST_SAMPLES does not name a folder with real series")
    known = pd.read_csv(folder / "KNOWN_CHANGES.tsv", sep="\t")
    assert len(known)
    for change in known.itertuples():
        runs = pd.read_csv(folder / change.file).sort_values("start_utc")
        runs = runs[
            (runs[["system", "file_system", "app", "layout", "operation"]] == change.series.split()).all(axis=1)
        ]
        days = [runs["start_utc"].iloc[at][:10] for at, _ in found(runs["mib_per_s"].to_numpy())]
        assert any(change.last_before < day <= change.first_after for day in days), days
