"""Means, tails and scaling of measured checkpoint costs."""

import numpy as np
import pandas as pd
import pytest

from ckptlab.analysis.checkpoint_costs import Wanted, measured_costs
from ckptlab.analysis.mean_durations import estimate_mean_duration
from ckptlab.errors import UserError
from made_up import GIB, measurements, together

HEAVY_TAIL = [60] * 8 + [600] * 2


def test_write_stall_and_restart_use_the_arithmetic_mean():
    table = together(
        measurements({"sync": HEAVY_TAIL}, mode="async", stall_seconds=np.array(HEAVY_TAIL) / 10),
        measurements({"sync": HEAVY_TAIL[::-1]}, mode="async", operation="read"),
    )
    measured = measured_costs(table, Wanted())
    assert [measured.durable.value, measured.stall.value, measured.restart.value] == pytest.approx([168, 16.8, 168])
    assert measured.tails["checkpoint"] == (60, 600, 2, 10)


def test_the_method_with_the_lowest_arithmetic_mean_is_selected():
    measured = measured_costs(measurements({"direct": HEAVY_TAIL, "sync": [120] * 10}), Wanted())
    assert measured.summary["method"].tolist() == ["sync"]


def test_a_write_that_timed_out_counts_with_its_lower_bound():
    table = measurements({"sync": [60, 60, 600]}, status=["ok", "ok", "failed"], censored=[False, False, True])
    measured = measured_costs(table, Wanted())
    assert (measured.durable.value, measured.timeout_count) == (240, 1)


@pytest.mark.parametrize(("allocation_sigma", "outlier_probability"), [(0, 0), (0.5, 0), (0.1, 0.1)])
def test_the_interval_covers_the_mean_with_30_rounds_in_3_allocations(allocation_sigma, outlier_probability):
    rng = np.random.default_rng(1)
    allocations = pd.Series(np.repeat(["a", "b", "c"], 10))
    true_mean = np.exp((allocation_sigma**2 + 0.1**2) / 2) * (1 + 9 * outlier_probability)
    covered = []
    for _ in range(400):
        seconds = np.exp(np.repeat(rng.normal(0, allocation_sigma, 3), 10) + rng.normal(0, 0.1, 30))
        seconds *= np.where(rng.random(30) < outlier_probability, 10, 1)
        mean = estimate_mean_duration(pd.Series(seconds), allocations)
        covered.append(mean.low <= true_mean <= mean.high)
    assert np.mean(covered) >= 0.93


def test_repeating_rounds_within_allocations_does_not_narrow_the_interval():
    few, many = (
        measured_costs(measurements({"sync": [50, 60, 80] * count}, allocation=list("abc") * count), Wanted()).durable
        for count in (1, 10)
    )
    assert many == pytest.approx(few)


def make_sweep(get_seconds, points, **columns):
    """`points` holds (GiB, nodes)."""
    return together(
        *(
            measurements({"sync": [get_seconds(size, nodes)] * 2}, mu=size, grid=(nodes, 1), nodes=nodes, **columns)
            for size, nodes in points
        )
    )


WEAK = [(4, 1), (8, 2), (16, 4)]
FILE_SYSTEMS = {
    "node limit": lambda size, nodes: size / nodes,
    "capacity limit": lambda size, nodes: size / 2,
    "saturates beyond the measured points": lambda size, nodes: size / min(nodes, 6),
    "latency and bandwidth": lambda size, nodes: 5 + size / min(nodes, 3),
}


@pytest.mark.parametrize("name", FILE_SYSTEMS)
@pytest.mark.parametrize(("size", "nodes"), [(128, 32), (128, 4), (16, 32), (1, 1), (12, 3), (64, 2)])
def test_the_scaled_interval_contains_the_true_time(name, size, nodes):
    time = measured_costs(make_sweep(FILE_SYSTEMS[name], WEAK), Wanted(size=size * GIB, nodes=nodes)).durable
    assert time.low * 0.999 <= FILE_SYSTEMS[name](size, nodes) <= time.high * 1.001
    assert time.low <= time.value <= time.high


@pytest.mark.parametrize(("name", "expected"), [("node limit", 4), ("capacity limit", 64)])
@pytest.mark.parametrize("request_", [Wanted(nodes=32), Wanted(ranks=512)])
def test_scaling_follows_the_measured_trend_and_keeps_the_bytes_per_node(name, expected, request_):
    measured = measured_costs(make_sweep(FILE_SYSTEMS[name], WEAK), request_)
    assert (measured.durable.value, *measured.target[:2]) == (pytest.approx(expected), 32, 128 * GIB)


def test_one_point_scales_at_constant_bandwidth_and_so_does_the_restart():
    table = together(measurements({"sync": [10, 10]}), measurements({"sync": [5, 5]}, operation="read"))
    measured = measured_costs(table, Wanted(size=8 * GIB))
    assert [*measured.durable, *measured.restart] == pytest.approx([80, 10, 80, 40, 5, 40])


@pytest.mark.parametrize(
    "request_", [Wanted(nodes=512, size=2048 * GIB), Wanted(nodes=512), Wanted(size=2**20), Wanted(ranks=10_000)]
)
def test_a_target_far_from_every_point_is_refused(request_):
    with pytest.raises(UserError, match="scaled by at most 10"):
        measured_costs(make_sweep(FILE_SYSTEMS["node limit"], WEAK), request_)


def test_rows_without_a_node_count_are_not_scaled_to_one():
    with pytest.raises(UserError, match="do not record their nodes"):
        measured_costs(measurements({"sync": [1, 1]}, nodes=None), Wanted(nodes=2))
