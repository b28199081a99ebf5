import json

import numpy as np
import pandas as pd
import pytest

from ckptlab.analysis.observations import single_rounds
from ckptlab.analysis.regressions import CHANGE_COLUMNS, changes, observations
from ckptlab.charts.regressions import change_sentence, history, series_labels
from ckptlab.results.acceptances import acceptance_of
from histories import changes_in, create_successor, levels, night, nights

DROP = levels((30, 100), (20, 70))
NAN = np.nan


def only(found):
    (change,) = found.to_dict("records")
    return change


def test_single_rounds_are_those_that_a_runs_median_is_of():
    table = pd.concat([nights(np.array(values)) for values in ([1, 10], [2, NAN], [6, 30])], ignore_index=True)
    assert single_rounds(table).groupby("run")["value"].agg(list).tolist() == [[1, 2, 6], [10, 30]]
    assert observations(table)["value"].tolist() == [2, 20]


def test_a_drop_has_its_time_size_and_interval():
    change = only(changes_in(nights(DROP)))
    assert (change["status"], change["time"], change["run"]) == ("open", night(30), "night-0030")
    assert change["relative_change"] == pytest.approx(np.median(DROP[30:]) / np.median(DROP[:30]) - 1)
    assert -0.33 < change["relative_change_low"] < -0.3 < change["relative_change_high"] < -0.27
    assert (change["runs_before"], change["runs_after"], change["after_until"]) == (30, 20, night(49))


@pytest.mark.parametrize(
    ("values", "columns", "status", "quantity", "size"),
    [
        (1 / DROP, {}, "improvement", "bandwidth_bytes_per_s", 0.43),
        (1 / DROP, {"column": "seconds"}, "open", "seconds", 0.43),
        (DROP, {"column": "seconds"}, "improvement", "seconds", -0.3),
        (DROP, {"seconds": 1 / DROP}, "open", "bandwidth_bytes_per_s", -0.3),
        (1 / DROP, {"column": "value", "metric": "latency", "better": "lower"}, "open", "latency", 0.43),
        (DROP, {"column": "value", "metric": "score"}, "changed", "score", -0.3),
        (-DROP, {"column": "value", "metric": "gain", "better": "higher"}, "improvement", "gain", 0.3),
        (DROP - 85, {"column": "value", "metric": "gain", "better": "higher"}, "open", "gain", -2),
        (np.repeat([0.0, 3], [30, 20]), {"column": "value", "metric": "n", "better": "lower"}, "open", "n", np.inf),
        (np.repeat([3.0, 0], [30, 20]), {}, "open", "bandwidth_bytes_per_s", -1),
    ],
)
def test_the_sign_is_the_quantitys_own_and_the_status_says_whether_that_is_bad(values, columns, status, quantity, size):
    change = only(changes_in(nights(values, **columns)))
    assert (change["status"], change["quantity"], change["time"]) == (status, quantity, night(30))
    assert change["relative_change"] == pytest.approx(size, rel=0.06)
    assert "2026-01-31" in change_sentence(change)


def test_the_rounds_of_a_run_are_one_observation_whatever_the_order_of_rows():
    rounds = pd.concat([nights(DROP), nights(DROP * 1.1), nights(DROP / 50), nights(DROP * NAN)])
    observed = observations(rounds.sample(frac=1, random_state=1))
    assert list(observed["value"]) == list(DROP)
    assert set(zip(observed["rounds"], observed["failed"], observed["reason"], strict=True)) == {(3, 1, "disk full")}


def test_rows_that_name_no_series_or_run_are_still_kept_apart():
    unnamed = {"series": None, "run": None}
    found = changes_in(nights(DROP, **unnamed), nights(levels((50, 500)), method="direct", **unnamed))
    assert (only(found)["method"], only(found)["runs_before"]) == ("sync", 30)


def test_a_competing_load_and_crash_trials_are_not_tracked_but_the_checkpoint_beside_a_load_is():
    found = changes_in(
        nights(DROP, series="load", role="load", condition="together"),
        nights(DROP, series="crash", condition="kill_rank"),
        nights(DROP, series="checkpoint", role="checkpoint", condition="together"),
    )
    assert only(found)["series"] == "checkpoint"


def list_statuses(table, **options):
    return list(changes_in(table, **options).sort_values("time")["status"])


@pytest.mark.parametrize(
    ("stretches", "expected"),
    [
        ([(30, 100), (20, 50), (20, 70)], ["open", "recovery"]),
        ([(30, 100), (20, 50), (20, 99)], ["recovered", "recovery"]),
        ([(30, 100), (20, 50), (20, 70), (20, 100)], ["recovered", "recovery", "recovery"]),
        ([(30, 100), (20, 70), (20, 40), (20, 80)], ["open", "recovered", "recovery"]),
        ([(30, 100), (20, 50), (25, 99), (20, 60)], ["recovered", "recovery", "open"]),
        ([(30, 100), (20, 70), (2, 30)], ["open", "unconfirmed"]),
        ([(60, 100), (9, 10), (6, 100)], []),
    ],
)
@pytest.mark.parametrize(("column", "exponent"), [("bandwidth_bytes_per_s", 1), ("seconds", -1)])
def test_a_regression_stays_open_until_the_level_is_back(stretches, expected, column, exponent):
    assert list_statuses(nights(levels(*stretches) ** exponent, column)) == expected


def test_a_partial_recovery_leaves_the_remaining_loss_open():
    drop, rise = changes_in(nights(levels((60, 100), (14, 10), (60, 80)))).to_dict("records")
    assert (drop["status"], drop["time"], drop["after_from"]) == ("open", night(60), night(74))
    assert drop["relative_change_low"] < -0.2 < drop["relative_change_high"] < -0.18
    assert "partly recovered on 2026-03-16" in change_sentence(drop)
    assert (rise["status"], rise["time"], round(rise["before"])) == ("recovery", night(74), 10)


def test_the_recovery_of_a_later_drop_is_no_partial_recovery_of_an_earlier_one():
    values = levels((30, 100), (30, 50), (20, 20), (30, 49), noise=0.003)
    assert only(changes_in(nights(values)).query("status == 'open'"))["after_from"] == night(30)


def test_an_improvement_after_a_regression_is_relative_to_the_level_before_it():
    drop, rise = changes_in(nights(levels((30, 100), (20, 10), (30, 130)))).to_dict("records")
    assert (drop["status"], rise["status"], rise["before_until"]) == ("recovered", "improvement", night(29))
    assert rise["relative_change"] == pytest.approx(0.3, abs=0.02)


def test_losses_below_the_threshold_add_up_over_recoveries():
    values = levels((30, 100), (20, 50), (30, 96), (20, 50), (30, 92), noise=0.003)
    drop = only(changes_in(nights(values)).query("status == 'open'"))
    assert drop["relative_change"] == pytest.approx(-0.08, abs=0.005)


def test_a_change_whose_interval_includes_zero_is_unconfirmed():
    tables = [nights(levels((20, 100), (8, 75), noise=0.2, seed=seed), series=str(seed)) for seed in range(60)]
    lasting = changes_in(*tables).query("runs_after >= 5 and relative_change < 0 and status != 'recovered'")
    includes_zero = lasting["relative_change_high"] >= 0
    assert set(lasting.loc[includes_zero, "status"]) == {"unconfirmed"}
    assert set(lasting.loc[~includes_zero, "status"]) == {"open"}


def create_rounds(slow_round_count, factor=0.1, exponent=1, **columns):
    """50 runs of 5 rounds, of which `slow_round_count` change by `factor` from run 30."""
    factors = [factor if index < slow_round_count else 1 for index in range(5)]
    rounds = [levels((30, 100), (20, 100 * each), seed=seed) ** exponent for seed, each in enumerate(factors)]
    return pd.concat([nights(values, **columns) for values in rounds], ignore_index=True)


@pytest.mark.parametrize(("columns", "size"), [({}, 5 / 23 - 1), ({"column": "seconds", "exponent": -1}, 23 / 5 - 1)])
def test_a_slow_minority_of_rounds_is_a_regression_of_the_mean(columns, size):
    change = only(changes_in(create_rounds(2, **columns)))
    assert (change["status"], change["statistic"], change["time"]) == ("open", "mean", night(30))
    assert change["relative_change"] == pytest.approx(size, rel=0.03)
    assert change_sentence(change).startswith("The mean ")


@pytest.mark.parametrize("slow_round_count", [3, 5])
def test_a_regression_that_the_median_shows_is_listed_once(slow_round_count):
    assert only(changes_in(create_rounds(slow_round_count)))["statistic"] == "median"


def test_a_faster_majority_of_rounds_is_no_regression_of_the_mean():
    assert list_statuses(create_rounds(3, factor=5)) == ["improvement"]


def test_an_acceptance_of_the_median_does_not_cover_the_mean():
    table = create_rounds(2)
    assert list_statuses(table, acceptances=accepted(levels((30, 100), (20, 20)))) == ["open"]
    assert list_statuses(table, acceptances=[acceptance_of(only(changes_in(table)), "known")]) == ["accepted"]


@pytest.mark.parametrize(
    ("upgrade_run", "expected"),
    [(28, "mpi: 4.1 -> 5.0 (2 runs earlier)"), (31, "mpi: 4.1 -> 5.0 (1 run later)"), (15, ""), (40, "")],
)
def test_what_changed_covers_the_runs_near_the_step(upgrade_run, expected):
    software = [json.dumps({"mpi": "5.0" if run >= upgrade_run else "4.1", "host": run % 3}) for run in range(50)]
    assert only(changes_in(nights(DROP, software=software)))["what_changed"] == expected


def test_what_changed_covers_the_runs_before_a_failure():
    software = [json.dumps({"mpi": "5.0" if run >= 8 else "4.1"}) for run in range(11)]
    change = only(changes_in(nights(levels((10, 100), (1, NAN)), software=software)))
    assert change["what_changed"] == "mpi: 4.1 -> 5.0 (2 runs earlier)"


def test_a_change_of_settings_is_named_with_the_levels_on_either_side():
    old = nights(levels((20, 50), (30, 100)), settings="{}", software='{"ckptlab":"1"}')
    new = create_successor(levels((10, 60), (10, 200)), 50, software='{"ckptlab":"2"}')
    found = changes_in(old, new)
    change = only(found.query("status != 'improvement'"))
    assert (change["status"], change["series"], change["previous_series"]) == ("reconfigured", "two", "one")
    assert (change["time"], change["runs_before"], change["runs_after"]) == (night(50), 30, 10)
    assert change["what_changed"] == "files_per_mu: default -> ranks; ckptlab: 1 -> 2"
    assert change["relative_change_low"] < -0.4 < change["relative_change_high"]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ([100], [200], "+100 %, 100 B/s -> 200 B/s"),
        ([100] * 5, [200], "100 B/s -> 200 B/s"),
        ([100], [NAN], "100 B/s -> not measured"),
        ([NAN], [200], "not measured -> 200 B/s"),
    ],
)
def test_a_change_of_settings_is_named_from_its_first_run(old, new, expected):
    found = changes_in(nights(np.array(old), settings="{}"), create_successor(np.array(new), len(old)))
    assert expected in change_sentence(only(found.query("status == 'reconfigured'")))
    assert found["id"].is_unique


@pytest.mark.parametrize("values", [DROP, levels((49, 100), (1, NAN))])
def test_a_finding_of_a_replaced_series_is_superseded(values):
    found = changes_in(nights(values, settings="{}"), create_successor(levels((3, 100)), 50))
    assert list(found["status"]) == ["superseded", "reconfigured"]
    assert "The settings changed on 2026-02-20" in change_sentence(found.iloc[0])


@pytest.mark.parametrize(
    ("first_night", "columns"),
    [(49, {}), (50, {"method": "other"}), (50, {"study": "other"}), (50, {"options": '{"ghost_cells":2}'})],
)
def test_a_concurrent_or_unrelated_series_supersedes_nothing(first_night, columns):
    new = create_successor(levels((5, 100)), first_night, **columns)
    assert list_statuses(pd.concat([nights(DROP, settings="{}"), new])) == ["open"]


def test_a_series_that_is_resumed_supersedes_the_one_in_between():
    old = nights(DROP, settings="{}").drop(index=[40, 41])
    found = changes_in(old, create_successor(levels((2, 100)), 40))
    assert list(found["status"]) == ["open", "reconfigured"]
    assert (found.loc[1, "time"], found.loc[1, "what_changed"]) == (night(42), "files_per_mu: ranks -> default")


def test_an_imported_parameter_sweep_is_no_change_of_settings():
    settings = [json.dumps({"xfer": size}) for size in range(3)]
    assert changes_in(nights(levels((3, 100)), series=list("abc"), settings=settings, origin="imported")).empty


def test_failing_newest_runs_are_reported_and_an_old_failure_is_not():
    change = only(changes_in(nights(levels((9, 100), (1, NAN), (9, 100), (2, NAN)))))
    assert (change["status"], change["time"], change["runs_after"]) == ("failed", night(19), 2)
    assert change_sentence(change) == "Rounds have failed since 2026-01-20 (2 runs): disk full."
    assert changes_in(nights(levels((9, 100), (1, NAN), (9, 100)))).empty


def test_a_method_that_becomes_unavailable_has_failed_unlike_one_that_always_was():
    assert only(changes_in(nights(levels((3, 1), (1, NAN)), status=["ok"] * 3 + ["unavailable"])))["status"] == "failed"
    assert changes_in(nights(levels((4, NAN)), status="unavailable")).empty


def test_what_changed_names_only_what_changed_with_the_step():
    software = [
        json.dumps({"mpi": "5.0" if run >= 30 else "4.1", "hdf5": "1.14" if run >= 10 else "1.12", "host": run})
        for run in range(50)
    ]
    settings = [json.dumps({"hints": {"cb_nodes": 1 if run >= 30 else 8}}) for run in range(50)]
    change = only(changes_in(nights(DROP, software=software, effective_settings=settings)))
    assert change["what_changed"] == "hints.cb_nodes: 8 -> 1; mpi: 4.1 -> 5.0"
    assert only(changes_in(nights(DROP, software=software[0])))["what_changed"] == ""
    assert pd.isna(only(changes_in(nights(DROP)))["what_changed"])


def accepted(values):
    return [acceptance_of(only(changes_in(nights(values))), "new disks")]


def test_an_acceptance_follows_a_change_whose_estimate_moves():
    moved = only(changes_in(nights(levels((33, 100), (40, 68))), acceptances=accepted(DROP)))
    assert (moved["status"], moved["note"], moved["time"]) == ("accepted", "new disks", night(33))
    assert only(changes_in(nights(DROP), acceptances=accepted(DROP[:32])))["status"] == "accepted"


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        (nights(levels((30, 100), (20, 70), (20, 50))), ["accepted", "open"]),
        (nights(levels((31, 100), (40, 30))), ["open"]),
        (nights(levels((45, 100), (20, 70))), ["open"]),
        (nights(DROP, series="another"), ["open"]),
        (nights(levels((30, 100), (1, NAN))), ["failed"]),
    ],
)
def test_an_acceptance_covers_no_other_change(table, expected):
    assert list(changes_in(table, acceptances=accepted(DROP)).sort_values("time")["status"]) == expected


def test_accepted_failures_stay_accepted_until_they_come_anew():
    acceptances = accepted(levels((9, 100), (1, NAN)))
    assert only(changes_in(nights(levels((9, 100), (6, NAN))), acceptances=acceptances))["status"] == "accepted"
    again = nights(levels((9, 100), (1, NAN), (1, 100), (1, NAN)))
    assert only(changes_in(again, acceptances=acceptances))["status"] == "failed"


@pytest.mark.parametrize("runs", [0, 1, 40])
def test_no_change_gives_the_same_columns_and_types(runs):
    found = changes_in(nights(levels((runs, 100))))
    assert found.empty
    assert found.dtypes.to_dict() == changes_in(nights(DROP)).dtypes.to_dict()
    assert list(found) == list(CHANGE_COLUMNS)


def test_series_with_one_name_are_told_apart_by_their_settings():
    table = pd.concat(nights(DROP, series=size, settings=json.dumps({"api": "POSIX", "xfer": size})) for size in "14")
    assert series_labels(observations(table)) == {"1": "sync write · here · xfer=1", "4": "sync write · here · xfer=4"}


def test_the_chart_draws_each_run_and_the_series_own_levels():
    observed = observations(pd.concat([nights(DROP * 2**30), nights(1 / DROP, series="another")]))
    spec = history(observed[observed["series"] == "one"], changes(observed)).to_dict()
    _, runs, _, drawn, marks = (spec["datasets"][layer["data"]["name"]] for layer in spec["layer"])
    assert [run["value"] for run in runs] == pytest.approx(DROP)
    assert [level["value"] for level in drawn] == pytest.approx([100, 70], rel=0.02)
    assert [mark["status"] for mark in marks] == ["open"]


def test_time_outs_that_have_only_a_duration_do_not_change_what_a_series_is_of():
    timed_out = nights(DROP * NAN, seconds=120)
    observed = observations(pd.concat([nights(DROP, seconds=1 / DROP), timed_out, timed_out]))
    assert list(observed["value"]) == list(DROP)
