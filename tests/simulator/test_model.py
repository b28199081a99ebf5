"""The engine against figures worked out by hand, and against closed forms."""

import math
import random
from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
import simpy

from ckptlab.analysis.checkpoint_interval import THOMINE_NODES, Costs, Weibull, daly_interval, expected_waste
from ckptlab.errors import UserError
from ckptlab.simulator.background import Recorded, Steady
from ckptlab.simulator.comparison import PARTS, replay_all, summarise
from ckptlab.simulator.congestion import Congestion
from ckptlab.simulator.failures import Lifetimes, LoggedFailures
from ckptlab.simulator.file_system import FileSystem
from ckptlab.simulator.policies import POLICIES
from ckptlab.simulator.replay import replay
from ckptlab.simulator.scenario import Job, Pattern, Storage
from support.scenarios import NEVER, Scripted, busy_cluster, small

PLAIN = Pattern("plain", 1.0, 0.0)


def finishing_times(storage, *transfers, load=None):
    env = simpy.Environment()
    file_system, times = FileSystem(env, storage), {}

    def write(number, start, nodes, size, pattern=PLAIN):
        yield env.timeout(start)
        yield file_system.start(nodes, size, pattern).done
        times[number] = env.now

    if load:
        env.process(file_system.carry(load.steps(1)))
    env.run(env.all_of([env.process(write(number, *each)) for number, each in enumerate(transfers)]))
    return [times[number] for number in range(len(transfers))]


def test_a_small_job_is_held_by_its_nodes_and_a_large_one_by_the_capacity():
    assert finishing_times(Storage(10, 2), (0, 1, 100), (1000, 20, 100)) == pytest.approx([50, 1200])


def test_jobs_share_in_proportion_to_their_nodes():
    # Alone for 4 s at 10 a node, then 60 more at 2.5. The second then has 40 left, at 10 / 3.
    assert finishing_times(Storage(10, 99), (0, 1, 100), (4, 3, 100)) == pytest.approx([28, 40])


def test_two_equal_jobs_lose_the_stated_share_and_one_alone_loses_none():
    lossy = Pattern("lossy", 1.0, 0.2)
    times = finishing_times(Storage(10, 99), (0, 1, 100, lossy), (0, 1, 100, lossy), (100, 1, 100, lossy))
    assert times == pytest.approx([25, 25, 110])


def test_a_pattern_suffers_and_causes_contention_only_for_its_duty_cycle():
    # 20 s alone: 5 s in the file system, which a competitor doubles, and 15 s outside it.
    slow = Pattern("slow", 0.5, 0.0, 0.25)
    assert finishing_times(Storage(10, 99), (0, 1, 100, slow)) == pytest.approx([20])
    assert finishing_times(Storage(10, 99), (0, 1, 100, slow), (0, 1, 100)) == pytest.approx([25, 15])


@pytest.mark.parametrize(("contention_error", "shared_seconds"), [(1.5, 30), (0.1, 10 * math.sqrt(2))])
def test_the_contention_error_changes_only_concurrent_transfers(contention_error, shared_seconds):
    storage = Storage(10, 99, contention_error=contention_error)
    times = finishing_times(storage, (0, 1, 100), (0, 1, 100), (100, 1, 100))
    assert times == pytest.approx([shared_seconds, shared_seconds, 110])


def test_background_load_takes_its_bandwidth_first_but_never_all():
    assert finishing_times(Storage(10, 99), (0, 1, 100), load=Recorded([6, 0], [5, 100])) == pytest.approx([13])
    assert finishing_times(Storage(10, 99), (0, 1, 100), load=Steady(500)) == pytest.approx([200])


def test_every_second_of_a_job_with_one_failure_is_in_the_right_account():
    # Work to 100, write to 110, lose to 150, relaunch and read to 165, work to 265, write, work to 300, write.
    scenario = small([Job(0, 300, 2, None, 100)], failures=Scripted([150]), relaunch=5)
    got = replay(scenario, POLICIES["fixed"], 1)
    assert (got.useful, got.writing, got.lost_work, got.restart) == pytest.approx((450, 60, 80, 30))
    assert (got.node_seconds, got.waiting, got.checkpoints, got.failures) == pytest.approx((620, 0, 3, 1))


def test_a_failure_during_the_first_write_loses_all_and_reads_nothing():
    scenario = small([Job(0, 150, 1, None, 100)], failures=Scripted([104]), final_checkpoint=False)
    got = replay(scenario, POLICIES["fixed"], 1)
    assert (got.useful, got.writing, got.lost_work, got.restart) == pytest.approx((46, 4, 100, 0))


def test_a_background_write_protects_only_what_was_copied_and_only_once_durable():
    class EveryHundred(POLICIES["fixed"]):
        asynchronous = True

    scenario = small([Job(0, 180, 1, None, 100)], copy_bandwidth=100, final_checkpoint=False)
    early, late = (replay(replace(scenario, failures=Scripted([at])), EveryHundred, 1) for at in (106, 121))
    assert (early.writing, early.lost_work, early.restart) == pytest.approx((1, 105, 0))
    assert (late.writing, late.lost_work, late.restart) == pytest.approx((1, 20, 10))


def test_a_job_waits_for_the_nodes_that_a_final_checkpoint_holds():
    got = replay(small([Job(0, 50, 2, None, 100), Job(50, 50, 2, None, 100)]), POLICIES["fixed"], 1)
    assert got.busy_fraction == pytest.approx(20 / 120)


def test_a_job_shorter_than_its_checkpoint_writes_none():
    got = replay(small([Job(0, 9, 1, None, 100)]), POLICIES["young_daly"], 1)
    assert (got.useful, got.node_seconds, got.checkpoints) == (9, 9, 0)


@pytest.mark.parametrize("final_checkpoint", [True, False])
def test_useful_time_and_waste_add_up_to_node_time(final_checkpoint):
    scenario = busy_cluster(60, final_checkpoint=final_checkpoint, relaunch=60, failures=Lifetimes(Weibull(2e6, 0.7)))
    accounts = replay_all(scenario, list(POLICIES), [1, 2])
    assert (accounts[["lost_work", "restart", "writing"]] > 0).all(axis=None)
    assert accounts[["useful", *PARTS]].sum(axis="columns").to_list() == pytest.approx(accounts["node_seconds"], 1e-9)
    if not final_checkpoint:
        assert accounts["node_seconds"].to_numpy() == pytest.approx(
            sum(job.nodes * job.seconds for job in scenario.jobs)
        )


@pytest.mark.parametrize("write", [200, 1000])
def test_one_job_under_exponential_failures_is_within_2_percent_of_daly(write):
    mtbf, relaunch = 5000, 50
    jobs = [Job(0, 12_000 * mtbf, 4, None, 5 * write)]
    got = replay(small(jobs, failures=Lifetimes(Weibull(4 * mtbf, 1)), relaunch=relaunch), POLICIES["young_daly"], 1)
    interval, restart = daly_interval(write, mtbf), write + relaunch
    # Daly's equation 20: the wall time for each second of work.
    wall = mtbf * math.exp(restart / mtbf) * math.expm1((interval + write) / mtbf) / interval
    assert 1 - 1 / wall == pytest.approx(expected_waste(interval, Costs(write, write, restart), mtbf))
    assert 1 - got.useful / got.node_seconds == pytest.approx(1 - 1 / wall, rel=0.02)


@pytest.mark.parametrize(("capacity", "final_checkpoint"), [(40, True), (400, True), (40, False)])
def test_no_policy_beats_the_bound_of_its_mode(capacity, final_checkpoint):
    scenario = busy_cluster(150, capacity, final_checkpoint=final_checkpoint, failures=Lifetimes(Weibull(2e7, 1)))
    rows = summarise(replay_all(scenario, list(POLICIES), range(6)), list(POLICIES))
    assert (rows["waste_fraction"] > rows["bound_fraction"]).all()


def test_the_bound_has_no_waiting_and_with_no_failures_writes_only_at_the_end():
    accounts = replay_all(busy_cluster(40, failures=NEVER, load=Steady(10 * 2**30)), ["young_daly"], [1])
    assert accounts.loc[("blocking bound", 1), "waiting"] == pytest.approx(0, abs=1e-3)
    assert accounts.loc[("blocking bound", 1), "checkpoints"] <= 40
    assert accounts.loc[("young_daly", 1), "waiting"] > 0


def test_weibull_nodes_fail_at_the_steady_rate_from_a_jobs_first_day():
    # New nodes would fail six times as often in this time.
    job, window = Job(0, 1, 2000), 86400
    times = (Lifetimes(THOMINE_NODES).times(job, 1, random.Random(seed)) for seed in range(3000))
    counts = [sum(time < window for time in islice(each, 12)) for each in times]
    assert np.mean(counts) == pytest.approx(window / THOMINE_NODES.mtbf(2000), rel=0.05)


def test_a_replaced_node_goes_on_failing_by_the_same_law():
    law = Weibull(100, 0.78)
    gaps = np.diff(list(islice(Lifetimes(law).times(Job(0, 1, 1), 1, random.Random(1)), 20_000)))
    assert gaps.mean() == pytest.approx(law.mtbf(1), rel=0.03)
    assert np.median(gaps) == pytest.approx(100 * math.log(2) ** (1 / 0.78), rel=0.03)


def test_a_logged_failure_strikes_at_its_time_and_by_the_jobs_share_of_nodes():
    log = LoggedFailures([0, 10, 40], machine_nodes=8, trace_start=5)
    assert list(islice(log.times(Job(0, 1, 8), 1, random.Random(1)), 4)) == [5, 35, 55, 65]
    *_, last = islice(log.times(Job(0, 1, 2), 1, random.Random(1)), 5000)
    assert last / 5000 == pytest.approx(log.node_mtbf / 2, rel=0.05)


@pytest.mark.parametrize("wanted", [0.1, 0.6])
def test_the_capacity_for_a_congestion_is_that_busy_when_jobs_do_not_meet(wanted):
    jobs = [Job(number * 1e6, 1e6, 64, None, 1e9) for number in range(3)]
    capacity = Congestion(jobs, 1e12, 1e6, False).capacity_for(wanted)
    scenario = small(jobs, storage=Storage(capacity, 1e12), failures=Scripted([], 1e6), final_checkpoint=False)
    assert replay(scenario, POLICIES["young_daly"], 1).busy_fraction == pytest.approx(wanted, rel=0.02)


def test_a_congestion_that_no_capacity_gives_is_refused():
    with pytest.raises(UserError, match="at any capacity"):
        Congestion([Job(0, 10, 1, None, 1e9), Job(1e6, 10, 1, None, 1e9)], 1e9, 1e8, True).capacity_for(0.6)
