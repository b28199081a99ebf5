"""What the simulator takes from the measurement table."""

import pandas as pd
import pytest

from ckptlab.errors import UserError
from ckptlab.results.table import write_table
from ckptlab.simulator.assembly import assemble
from ckptlab.simulator.fit import fit_storage
from ckptlab.simulator.measurements import load_measurements
from ckptlab.simulator.scenario import Pattern, Storage
from ckptlab.simulator.settings import Settings
from made_up import GIB, measurements, together


def scaling(seconds, **columns):
    """1 GiB a node."""
    return together(*(measurements({"sync": [time] * 2}, mu=nodes, nodes=nodes, **columns) for nodes, time in seconds))


FILLED = scaling([(1, 0.5), (4, 0.5), (16, 2)])


def interference(slowdowns, pattern="write", load_seconds=0.5, load_weight=1):
    """On 4 nodes with 8 ranks, which alone just fill 8 GiB/s. `slowdowns` maps a load's ranks to each method's."""
    where = {"mu": 4, "nodes": 4, "run": "run-2", "study": "interference"}
    alone = {"sync": 0.5, "pacnt": 0.625}
    parts = [
        measurements({name: [time] * 2 for name, time in alone.items()}, role="checkpoint", condition="alone", **where)
    ]
    for ranks, each in slowdowns.items():
        load = {"load": f"{ranks} ranks", "load_pattern": pattern, "load_ranks": ranks, "overlap": 1.0, **where}
        times = {name: [alone[name] * slowdown] * 2 for name, slowdown in each.items()}
        parts.append(measurements(times, role="checkpoint", condition="together", **load))
        for name in times:
            # Each side moves bytes in proportion to its ranks and its speed alone.
            size = round(4 * GIB * load_weight * ranks / 8 * alone[name] / load_seconds)
            beside = {"role": "load", "workload": "load", "condition": "together", "bytes": size}
            parts.append(measurements({name: times[name]}, **beside, **load))
        parts.append(
            measurements({"sync": [load_seconds] * 2}, role="load", workload="load", condition="alone", **load)
        )
    return together(*parts)


def test_scaling_runs_give_a_nodes_bandwidth_and_the_capacity_once_it_is_reached():
    fit = fit_storage(FILLED)
    assert (*fit.storage[:2], fit.saturated) == (pytest.approx(8 * GIB), pytest.approx(2 * GIB), True)
    assert assemble(Settings(), FILLED).scenario.storage.capacity == pytest.approx(8 * GIB)
    unfilled = scaling([(1, 0.5), (4, 0.5)])
    assert assemble(Settings(), unfilled).scenario.storage.capacity > 100 * GIB
    assert assemble(Settings(capacity="fitted"), unfilled).scenario.storage.capacity == pytest.approx(8 * GIB)


def test_what_is_stated_comes_before_what_is_fitted():
    stated = Settings(capacity=5e9, node_bandwidth=1e8, patterns=(Pattern("a", 0.5, 0.1),))
    assert assemble(stated, FILLED).scenario.storage == Storage(5e9, 1e8, (Pattern("a", 1, 0.1),))
    assert assemble(Settings(fit=False), FILLED).parameters["fitted_from"] is None


def test_other_places_older_runs_imports_and_reads_stay_out_of_the_fit():
    old = pd.Timestamp("2020-01-01", tz="UTC")
    others = [{"site": "other", "time": old}, {"time": old}, {"origin": "imported"}, {"operation": "read"}]
    fast = [scaling([(1, 0.01)], run=f"other-{number}", **each) for number, each in enumerate(others)]
    assert fit_storage(together(FILLED, *fast)) == fit_storage(FILLED)
    assert fit_storage(together(*fast[2:])) is None


def test_each_methods_loss_is_recovered_and_predicts_the_loads_that_were_held_out():
    # Against 8 ranks of its like a checkpoint gets half; against 24, a quarter, with three quarters of the loss.
    runs = interference({8: {"sync": 2 / 0.6, "pacnt": 2 / 0.9}, 24: {"sync": 4 / 0.7, "pacnt": 4 / 0.925}})
    fit = fit_storage(together(FILLED, runs))
    assert [name for name, *_ in fit.storage.patterns] == ["sync", "pacnt"]
    figures = [figure for _, *figures in fit.storage.patterns for figure in figures]
    assert figures == pytest.approx([1, 0.4, 1, 0.8, 0.1, 1], abs=1e-4)
    assert (fit.held_out.cases, fit.held_out.worst) == (4, pytest.approx(0, abs=1e-4))


def test_a_held_out_load_has_no_say_in_its_own_prediction():
    fit = fit_storage(together(FILLED, interference({8: {"sync": 2}, 24: {"sync": 4 / 0.7}})))
    # Losses of 0 and 0.4 each predict the other load: 4 for 5.71, and 3.33 for 2.
    assert (fit.held_out.error, fit.held_out.worst) == pytest.approx(((0.3 + 2 / 3) / 2, 2 / 3), abs=1e-4)
    assert fit.held_out.within == 0


def test_one_load_gives_no_error_and_one_that_pauses_no_loss():
    assert fit_storage(together(FILLED, interference({8: {"sync": 3}}))).held_out is None
    pausing = interference({8: {"sync": 3}}, pattern="write on 50 % in bursts of 1s")
    assert fit_storage(together(FILLED, pausing)).interference_cases == 0


def test_a_slow_load_is_predicted_to_interfere_less():
    # Alone, the loads move 1, 1/4, 1/16 and 1/4 of what their nodes could. Duty cycles are the square roots.
    loads = [(8, 0.5, 2), (9, 2, 1 + 9 / 16), (16, 8, 1.5), (24, 2, 2.5)]
    runs = [interference({ranks: {"sync": slowdown}}, load_seconds=seconds) for ranks, seconds, slowdown in loads]
    assert fit_storage(together(FILLED, *runs)).held_out.worst < 0.01


def test_a_load_that_wins_a_smaller_share_than_its_ranks_does_not_bias_the_loss():
    # At half weight, 16 and 48 ranks compete as 8 and 24 of the checkpoint's do.
    runs = interference({16: {"sync": 2 / 0.6}, 48: {"sync": 4 / 0.7}}, load_weight=0.5)
    fit = fit_storage(together(FILLED, runs))
    assert (fit.storage.patterns[0].loss, fit.held_out.worst) == pytest.approx((0.4, 0), abs=1e-4)


def test_the_bandwidth_is_that_of_the_arithmetic_mean_time():
    fit = fit_storage(measurements({"sync": [60] * 8 + [600] * 2}))
    assert fit.storage.node_bandwidth == pytest.approx(GIB / 168)


@pytest.mark.parametrize("file_system_type", ["tmpfs", "xfs"])
def test_storage_that_is_lost_with_a_node_is_never_fitted(file_system_type):
    newer = pd.Timestamp("2026-06-01", tz="UTC")
    local = scaling([(1, 0.01)], run="run-9", scratch="/local", filesystem=file_system_type, time=newer)
    assert assemble(Settings(), together(FILLED, local)).scenario == assemble(Settings(), FILLED).scenario
    _, parameters, notes = assemble(Settings(), local)
    assert parameters["fitted_from"] is None
    assert f"excludes the measurements on {file_system_type}" in " ".join(notes)
    with pytest.raises(UserError, match="no shared file system was measured"):
        assemble(Settings(capacity="fitted"), local)


def test_the_held_out_error_widens_the_policies_intervals(lab):
    def simulate(name, second_slowdown):
        runs = interference({8: {"sync": 2 / 0.6}, 24: {"sync": second_slowdown}})
        write_table(together(FILLED, runs), lab.folder / name / "run" / "measurements.parquet")
        options = ["--jobs", 60, "--capacity", "60GiB/s", "--policy", "least_waste"]
        return lab.json("simulate", "--results", name, *options)[0]

    exact, inexact = simulate("exact", 4 / 0.7), simulate("inexact", 4 / 0.55)
    widths = [row["saved_fraction_high"] - row["saved_fraction_low"] for row in (exact, inexact)]
    assert widths[1] > 3 * widths[0]
    assert inexact["saved_fraction_low"] < exact["saved_fraction"] < inexact["saved_fraction_high"]


def darshan(name, start, seconds, size, ranks, **columns):
    time = pd.Timestamp("2026-01-01", tz="UTC") + pd.Timedelta(seconds=start)
    facts = {"origin": "imported", "workload": "darshan", "run": name, "time": time, "nodes": None}
    return measurements({"posix": [seconds]}, bytes=size, ranks=ranks, **facts | columns)


LOGS = together(darshan("small", 0, 10, 32 * GIB, 64), darshan("large", 5, 10, 8192 * GIB, 4096))


def test_a_job_takes_its_checkpoint_size_from_the_darshan_log_of_the_nearest_size():
    jobs = assemble(Settings(size="darshan", ranks_per_node=4), LOGS).scenario.jobs
    assert {job.bytes_per_node for job in jobs if job.nodes < 128} == {2 * GIB}
    assert {job.bytes_per_node for job in jobs if job.nodes > 128} == {8 * GIB}
    with pytest.raises(UserError, match="--ranks-per-node"):
        assemble(Settings(size="darshan"), LOGS)


def test_darshan_logs_add_up_to_a_load_and_other_imports_stay_out():
    load = assemble(Settings(load="darshan"), together(LOGS, darshan("x", 0, 1, GIB, 1, workload="ior"))).scenario.load
    assert [rate / GIB for rate in load.rates] == pytest.approx([3.2, 822.4, 819.2])


def test_only_the_runs_that_are_needed_are_read_from_a_results_folder(tmp_path):
    older = scaling([(1, 1)], run="run-0", time=pd.Timestamp("2020-01-01", tz="UTC"))
    for name, table in {"a": older, "b": FILLED, "c": interference({8: {"sync": 3}}), "d": LOGS}.items():
        write_table(table, tmp_path / name / "measurements.parquet")
    table = load_measurements(Settings(), tmp_path, {"site": "local"}).table
    assert (set(table["run"]), set(table["workload"])) == ({"run-1", "run-2"}, {"gysela", "load"})
    assert set(load_measurements(Settings(fit=False, load="darshan"), tmp_path, {}).table["run"]) == {"small", "large"}
