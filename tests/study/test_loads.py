import pytest
from hypothesis import given
from hypothesis import strategies as st

from ckptlab.errors import UserError
from ckptlab.site.local import local_site
from ckptlab.site.site import Site
from ckptlab.study.capacity import Capacity, Needs
from ckptlab.study.fitting.fit import fit
from ckptlab.study.loading import load_study
from ckptlab.study.planning import Request, full_scale_plan, make_plan
from ckptlab.study.totals import totals
from ckptlab.units import GIB

SLIDES = {name: load_study(name) for name in ("interference-nodes", "interference-patterns")}


def cluster(nodes):
    partition = {"name": "cpu", "nodes": nodes, "cores_per_node": 32, "memory_per_node": "228GB"}
    return Site(name="big", scheduler="slurm", scratch="/dev/shm", partitions=[partition])


def test_the_slides_checkpoint_and_loads_get_nodes_of_their_own():
    plan = full_scale_plan(Request(SLIDES["interference-nodes"], cluster(40)))
    (point,) = plan.study.points
    assert (point.bytes, plan.placement(point), plan.allocation(point)) == (384 * GIB, (8, 8), (24, 8))
    assert [(load.nodes, load.ranks, load.block) for load in plan.study.loads] == [
        (n, 8 * n, 6 * GIB) for n in (4, 8, 12, 16)
    ]
    assert plan.disturbs_others
    orders = [[trial.label for trial in plan.trials(launch)[:9]] for launch in plan.launches]
    assert len(set(orders[0])) == 9
    assert sorted(orders[0]) == sorted(orders[1])
    assert orders[0] != orders[1]


@given(
    st.sampled_from(list(SLIDES)),
    st.integers(1, 30),
    st.sampled_from([4, 6, 16, 128]),
    st.integers(2 * GIB, 4096 * GIB),
)
def test_fitted_loads_fit_and_keep_their_patterns(name, nodes, cores, scratch):
    room = Capacity(nodes, cores, 64 * GIB, scratch, scratch_files=10**6, is_one_machine=nodes == 1)
    study, _ = fit(SLIDES[name], room)
    (point,) = study.points
    assert Needs(study).shortfall(point, room) is None
    assert {load.pattern for load in study.loads} == {load.pattern for load in SLIDES[name].loads}
    if cores >= 6:
        assert [load.ranks / point.ranks for load in study.loads] == [load.ranks / 64 for load in SLIDES[name].loads]


def test_on_a_cluster_the_load_never_shares_the_checkpoints_node():
    with pytest.raises(UserError, match="need 2 nodes, and there is room for 1"):
        make_plan(Request(load_study("interference"), cluster(1)))
    plan = make_plan(Request(load_study("interference"), local_site()))
    assert (plan.allocation(plan.study.points[0]), plan.disturbs_others) == ((1, 4), False)


def test_a_time_budget_shrinks_a_long_study_further():
    site = local_site()
    request = Request(load_study("gtc-writers"), site.model_copy(update={"time_budget": None}))
    assert totals(make_plan(Request(request.study, site))).seconds <= site.time_budget
    assert totals(make_plan(request)).seconds > 2 * site.time_budget


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("loads=[{acess: random}]", "loads[0].acess is not a known key. Did you mean 'access'?"),
        ("loads=[{block: 12MiB}]", "whole transfers of 8MiB"),
        ("loads=[{transfer_size: 1000}]", "must be a multiple of 4 KiB"),
        ("loads=[{operation: metadata, block: 1GiB}]", "has block, which does not apply"),
        ("loads=[{duty: 0.2}]", "needs burst"),
        ("loads=[{burst: soon}]", "like 90s, 30min or 3 checkpoints"),
        ("loads=[{burst: 3 checkpoints}]", "needs a time loop"),
        ("loads=[idle, {operation: idle}]", "twice"),
        ("loads=[{nodes: []}]", "is empty"),
        ("loads=[7]", "must have the form"),
        ("schedule=adaptive", "schedule needs a time loop"),
        ("sensor=command", "needs schedule: adaptive"),
    ],
)
def test_a_bad_load_is_explained(override, message):
    with pytest.raises(UserError) as error:
        load_study("interference", [override])
    assert message in str(error.value)
