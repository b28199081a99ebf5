import math

import numpy as np
import pytest
from scipy import optimize

from ckptlab.analysis.checkpoint_costs import Wanted, measured_costs
from ckptlab.analysis.checkpoint_interval import (
    THOMINE_NODES,
    Costs,
    Simulation,
    daly_interval,
    expected_waste,
    optima,
    thomine_checkpoints,
    thomine_seconds,
    young_interval,
)
from ckptlab.analysis.mean_durations import Time
from ckptlab.errors import UserError
from made_up import GIB, measurements, together

DAY = 86400


def minimum(cost, low, high):
    return optimize.minimize_scalar(cost, bounds=(low, high), method="bounded").x


def by_model(*arguments):
    return {row["model"]: row for row in optima(*arguments)}


def test_equation_7_gives_the_worked_example():
    assert thomine_checkpoints(Costs(120, 120), Simulation(DAY, 3), 0.5) == pytest.approx(7.44, abs=0.005)


def test_new_nodes_fail_far_sooner_than_a_machine_in_steady_state():
    assert THOMINE_NODES.first_failure(100_000, 0.1) == pytest.approx(2.7, abs=0.05)
    assert THOMINE_NODES.first_failure(100_000, 0.9) == pytest.approx(143, abs=0.5)
    assert THOMINE_NODES.mean_first_failure(100_000) == pytest.approx(56.7, abs=0.05)
    assert THOMINE_NODES.mtbf(100_000) == pytest.approx(1457, abs=0.5)


def test_equation_4_undoes_equation_5():
    lifetimes = THOMINE_NODES.first_failure(512, 0.3) / THOMINE_NODES.scale
    assert 1 - math.exp(-512 * lifetimes**THOMINE_NODES.shape) == pytest.approx(0.3)


@pytest.mark.parametrize("stall", [1, 120, 3600])
def test_youngs_interval_minimises_the_first_order_waste(stall):
    best = minimum(lambda interval: stall / interval + interval / (2 * DAY), 1, DAY)
    assert young_interval(stall, DAY) == pytest.approx(best, rel=1e-5)


@pytest.mark.parametrize(("stall", "error"), [(1, 1e-5), (120, 1e-5), (DAY / 10, 1e-3), (0.9 * DAY, 0.02)])
def test_dalys_interval_minimises_the_exact_waste(stall, error):
    best = minimum(lambda interval: expected_waste(interval, Costs(stall, stall, 600), DAY), 1, 2 * DAY)
    assert daly_interval(stall, DAY) == pytest.approx(best, rel=error)


def test_dalys_interval_is_the_mtbf_for_very_long_checkpoints():
    assert daly_interval(300, 100) == 100


@pytest.mark.parametrize("stall", [0, 12, 120])
def test_equation_7_minimises_equation_6(stall):
    given = Costs(stall, 120), Simulation(DAY, 3), 0.5
    best = minimum(lambda checkpoints: thomine_seconds(checkpoints, *given), 0.1, 500)
    assert thomine_checkpoints(*given) == pytest.approx(best, rel=1e-4)


@pytest.mark.parametrize(("durable", "limited"), [(200, False), (2000, True)])
def test_a_background_optimum_is_the_best_interval_that_lets_each_write_finish(durable, limited):
    costs = Costs(2, durable, 60)
    daly = by_model(costs, DAY)["daly"]
    best = minimum(lambda interval: expected_waste(interval, costs, DAY), durable - 2, DAY)
    assert daly["interval_seconds"] == pytest.approx(best, rel=1e-4)
    assert (daly["period_seconds"] == durable) == limited
    assert (daly["regime"] is not None) == limited


def simulated_waste(interval, costs, mtbf):
    lives = np.random.default_rng(1).exponential(mtbf, 40_000)
    kept = 0.0
    for life in lives.tolist():
        clock, done, saved = costs.restart, 0.0, 0.0
        while True:
            clock += interval
            done += interval
            if clock + costs.durable > life:
                break
            saved = done
            clock += costs.stall
        kept += saved
    return 1 - kept / lives.sum()


@pytest.mark.parametrize(
    ("interval", "costs"),
    [(300, Costs(50, 50)), (300, Costs(50, 50, 200)), (250, Costs(10, 200, 100)), (200, Costs(0, 200))],
)
def test_the_expected_waste_matches_simulated_failures(interval, costs):
    simulated = simulated_waste(interval, costs, 1000)
    assert expected_waste(interval, costs, 1000) == pytest.approx(simulated, abs=0.005)


def test_no_waste_is_given_for_checkpoints_that_would_overlap():
    with pytest.raises(ValueError, match="too short"):
        expected_waste(50, Costs(10, 200), DAY)


def test_a_stall_cannot_outlast_its_checkpoint():
    with pytest.raises(ValueError, match="impossible"):
        Costs(20, 10)


def test_a_model_says_when_it_is_out_of_its_range():
    crashing = by_model(Costs(200, 200), 1000, Simulation(DAY))
    assert "far below the MTBF" in crashing["young"]["regime"]
    assert "86.4 are expected" in crashing["thomine"]["regime"]
    assert crashing["daly"]["regime"] is None
    assert "longer than a run" in by_model(Costs(200, 200), 1000 * DAY, Simulation(3600))["daly"]["regime"]


def test_the_measured_interval_reaches_the_optimum():
    times = [90, 100, 120, 105]
    measured = measured_costs(measurements({"sync": times}), Wanted())
    young = by_model(measured.costs(Time(0)), DAY, None, measured.extremes(Time(0)))["young"]
    ends = np.array(measured.durable.ends)
    assert ends[0] < np.mean(times) < ends[1]
    assert [young["interval_low"], young["interval_high"]] == pytest.approx(np.sqrt(2 * ends * DAY))
    assert young["waste_low"] < young["waste"] < young["waste_high"]


def test_a_noisy_blocking_write_never_counts_as_a_background_one():
    measured = measured_costs(measurements({"sync": [50, 200]}), Wanted())
    assert [costs.background for costs in measured.extremes(Time(0))] == [0, 0]


def test_one_round_gives_no_interval():
    measured = measured_costs(measurements({"sync": [100]}), Wanted())
    assert measured.extremes(Time(5, 4, 6)) == []


@pytest.mark.parametrize(
    ("wanted", "seconds"),
    [
        (Wanted(), 40),
        (Wanted(method="sync"), 80),
        (Wanted(ranks=2), 10),
        (Wanted(size=GIB), 10),
        (Wanted(nodes=1), 10),
        (Wanted(mode="async"), 30),
    ],
)
def test_the_fastest_blocking_method_at_the_largest_point_is_the_default(wanted, seconds):
    table = together(
        measurements({"sync": [20], "direct": [10]}),
        measurements({"sync": [80], "direct": [40], "para": [None]}, mu=8, nodes=8),
        measurements({"direct": [30]}, mu=8, nodes=8, mode="async", stall_seconds=1.0),
    )
    assert measured_costs(table, wanted).durable.value == pytest.approx(seconds)


def test_the_stall_and_the_restart_come_from_the_same_configuration_as_the_write():
    table = together(
        measurements({"direct": [1, 1]}, operation="read"),
        measurements({"direct": [2, 2]}, operation="read", mode="async", mu=2),
        measurements({"sync": [50, 50]}, mode="async", stall_seconds=1.0),
        measurements({"direct": [60, 60]}, mode="async", stall_seconds=2.0, options='{"ghost_cells":2}'),
        measurements({"direct": [30, 30]}, mode="async", stall_seconds=3.0),
        measurements({"sync": [4, 4], "direct": [7, 7]}, operation="read", mode="async"),
    )
    measured = measured_costs(table, Wanted())
    times = [measured.stall.value, measured.durable.value, measured.restart.value]
    assert times == pytest.approx([3, 30, 7])


@pytest.mark.parametrize(
    "other",
    [
        {"operation": "final_write"},
        {"operation": "simulation"},
        {"operation": "recovery"},
        {"metric": "peak_memory"},
        {"condition": "kill"},
        {"stream": "snapshot"},
    ],
)
def test_rows_that_time_no_ordinary_checkpoint_are_ignored(other):
    table = together(measurements({"sync": [10, 10]}), measurements({"sync": [1, 1]}, **other))
    measured = measured_costs(table, Wanted())
    assert math.isclose(measured.durable.value, 10)
    assert measured.restart is None


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (measurements({"sync": [None]}), "disk full"),
        (measurements({"sync": [1]}, operation="read"), "timed no checkpoints"),
        (measurements({"sync": [1]}, mode="async"), "recorded no stall"),
        (together(measurements({"sync": [1]}), measurements({"sync": [2]}, scratch="/b")), "--scratch"),
    ],
)
def test_measurements_without_one_answer_are_refused(table, message):
    with pytest.raises(UserError, match=message):
        measured_costs(table, Wanted())
