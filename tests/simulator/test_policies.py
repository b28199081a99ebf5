import math
from dataclasses import replace

import pandas as pd
import pytest

from ckptlab.analysis.checkpoint_interval import Costs, Simulation, optima
from ckptlab.simulator.background import Recorded, Steady
from ckptlab.simulator.comparison import PARTS, replay_all, summarise
from ckptlab.simulator.file_system import FileSystem
from ckptlab.simulator.policies import POLICIES
from ckptlab.simulator.replay import replay
from ckptlab.simulator.scenario import Job, Pattern, Storage
from ckptlab.simulator.trial import run_trial
from support.scenarios import GIB, Scripted, busy_cluster, small


@pytest.fixture
def transfers(monkeypatch):
    """Gives each transfer of a replay: when it began, its nodes and its pattern. That is all that policies decide."""

    def of(scenario, name):
        seen, start = [], FileSystem.start

        def watched(self, nodes, size, pattern):
            seen.append((self._env.now, nodes, pattern.name))
            return start(self, nodes, size, pattern)

        with monkeypatch.context() as patch:
            patch.setattr(FileSystem, "start", watched)
            run_trial(scenario, (name, 1))
        return seen

    return of


def two_futures(now):
    """The same past; after `now` other jobs, run times, failures and load."""
    patterns = (Pattern("fast", 1, 0.5), Pattern("calm", 0.8, 0))
    past = [20 * GIB, 0] * 10
    one = busy_cluster(
        80,
        storage=Storage(60 * GIB, GIB, patterns),
        failures=Scripted([now / 2, 1.2 * now], 1e7),
        load=Recorded([*past, 0], [now / 20] * 20 + [1e9]),
    )
    jobs = [job._replace(seconds=1.7 * job.seconds) if job.start + job.seconds > now else job for job in one.jobs]
    jobs = [job._replace(nodes=77) if job.start > now else job for job in jobs]
    load = one.load._replace(rates=[*past, 50 * GIB])
    return one, replace(one, jobs=jobs, failures=Scripted([now / 2, now + 1], 1e7), load=load)


@pytest.mark.parametrize("name", [*POLICIES, "blocking bound"])
def test_a_different_future_leaves_every_policys_past_unchanged_but_not_the_bounds(transfers, name):
    now = 60_000
    one, other = (transfers(scenario, name) for scenario in two_futures(now))
    past, other_past = ([each for each in seen if each[0] < now] for seen in (one, other))
    assert len(past) > 20
    assert one != other
    assert (past == other_past) == (name in POLICIES)


def test_all_policies_meet_the_same_failures():
    accounts = replay_all(busy_cluster(200, final_checkpoint=False), list(POLICIES), [1, 2, 3])
    failures = accounts["failures"].groupby("seed")
    assert (failures.nunique() == 1).all()
    assert failures.first().nunique() > 1


def test_thomine_checkpoints_as_often_as_the_interval_command_says(transfers):
    scenario = small([Job(0, 9000, 1, 10_000, 100)], failures=Scripted([], 5000), copy_bandwidth=50)
    first, second, *_ = transfers(scenario, "thomine")
    assert second[0] - first[0] == pytest.approx(optima(Costs(2, 12), 5000, Simulation(10_000))[2]["period_seconds"])


def test_jitter_parts_jobs_that_young_daly_keeps_in_step():
    scenario = small([Job(0, 1e5, 2, None, 100)] * 4, failures=Scripted([], 1e5), final_checkpoint=False)
    assert replay(scenario, POLICIES["jitter"], 1).waiting < replay(scenario, POLICIES["young_daly"], 1).waiting / 10


def test_least_waste_computes_on_until_its_turn():
    scenario = small([Job(0, 1e5, 2, None, 100)] * 4, failures=Scripted([], 1e5), final_checkpoint=False)
    got = replay(scenario, POLICIES["least_waste"], 1)
    assert got.waiting == pytest.approx(0, abs=1e-6)
    assert got.checkpoints == pytest.approx(replay(scenario, POLICIES["young_daly"], 1).checkpoints, rel=0.05)


def test_least_waste_serves_first_the_job_that_costs_the_others_least(transfers):
    jobs = [Job(0, 500, 4, None, 100), Job(0, 501, 8, None, 100), Job(0, 502, 2, None, 50)]
    assert transfers(small(jobs), "least_waste") == [(500, 4, "default"), (520, 2, "default"), (525, 8, "default")]


def test_least_waste_lets_jobs_write_together_while_there_is_room(transfers):
    starts = [start for start, *_ in transfers(small([Job(0, 500, 1, None, 100)] * 3), "least_waste")]
    assert starts == [500, 500, 510]


def under(load, **changes):
    return small([Job(0, 2e5, 2, None, 100)], failures=Scripted([], 2e5), load=load, **changes)


def test_adaptive_waits_out_short_bursts():
    scenario = under(Recorded([0, 18], [97, 97]))
    assert replay(scenario, POLICIES["adaptive"], 1).waiting < replay(scenario, POLICIES["young_daly"], 1).waiting / 10


def test_adaptive_does_not_wait_out_a_burst_that_costs_more_in_risk(transfers):
    starts = [start for start, *_ in transfers(under(Recorded([0, 10], [30_000, 1e9])), "adaptive")]
    assert max(pd.Series(starts).diff().dropna()) < 2 * math.sqrt(2 * 10 * 1e5)


@pytest.mark.parametrize("load", [None, Steady(10)])
def test_adaptive_is_young_daly_where_waiting_gains_nothing(transfers, load):
    assert transfers(under(load), "adaptive") == transfers(under(load), "young_daly")


def test_adaptive_changes_its_pattern_with_the_load(transfers):
    storage = Storage(20, 10).with_patterns([Pattern("calm", 0.8, 0.0), Pattern("fast", 1.0, 0.5)])
    scenario = under(Recorded([0, 10], [1e5, 1e9]), storage=storage)
    assert {(start > 1e5, name) for start, _, name in transfers(scenario, "adaptive")} == {
        (False, "fast"),
        (True, "calm"),
    }
    assert {name for *_, name in transfers(scenario, "young_daly")} == {"fast"}


def made_up_accounts(wastes):
    rows = {
        (name, seed): dict.fromkeys([*PARTS, "checkpoints", "failures", "busy_fraction"], 0)
        | {"waiting": waste, "useful": 100 - waste, "node_seconds": 100}
        for name, values in wastes.items()
        for seed, waste in enumerate(values)
    }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis(["policy", "seed"])


def test_differences_are_paired_by_seed_and_a_change_of_mode_removes_no_excess():
    wastes = {"young_daly": [20, 30, 40], "adaptive": [15, 24, 33], "thomine": [5, 6, 7]}
    accounts = made_up_accounts(wastes | {"blocking bound": [10, 20, 30], "async bound": [1, 2, 3]})
    adaptive, thomine = summarise(accounts, ["adaptive", "thomine"]).to_dict("records")
    margin = 4.3027 / math.sqrt(3) / 100
    assert (adaptive["waste_fraction"], adaptive["waste_fraction_high"]) == pytest.approx(
        (0.24, 0.24 + 9 * margin), 1e-4
    )
    assert (adaptive["saved_fraction"], adaptive["saved_fraction_low"]) == pytest.approx((0.06, 0.06 - margin), 1e-4)
    assert (adaptive["excess_removed"], adaptive["excess_removed_low"]) == pytest.approx((0.6, 0.6 - 10 * margin), 1e-4)
    assert math.isnan(thomine["excess_removed"])
    assert (adaptive["bound_fraction"], thomine["bound_fraction"]) == pytest.approx((0.2, 0.02))


def test_no_share_is_given_of_an_excess_that_may_be_nothing():
    accounts = made_up_accounts({"young_daly": [20, 30, 40], "adaptive": [19, 29, 39], "blocking bound": [21, 25, 40]})
    assert summarise(accounts, ["adaptive"])["excess_removed"].isna().all()
