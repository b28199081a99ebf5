from collections import Counter
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ckptlab.site.site import Site
from ckptlab.study import cost
from ckptlab.study.capacity import Capacity, Needs
from ckptlab.study.fitting.fit import fit
from ckptlab.study.loading import load_study
from ckptlab.study.planning import Request, full_scale_plan
from ckptlab.study.totals import plan_rows
from ckptlab.study.totals import totals as totals_of
from ckptlab.units import GIB, MIB

TIB = 1024 * GIB
PAPER = {name: load_study(name) for name in ("gysela-weak-4", "gysela-weak-16", "gysela-strong")}
CLUSTER = {
    "name": "big",
    "scheduler": "slurm",
    "scratch": "/dev/shm",
    "partitions": [{"name": "cpu", "nodes": 2000, "cores_per_node": 128, "memory_per_node": "228GB"}],
}


def capacity(nodes, ranks_per_node=128, memory=200 * GIB, scratch=100 * TIB):
    return Capacity(nodes, ranks_per_node, memory, scratch, scratch_files=10**9)


@pytest.mark.parametrize(
    ("study", "table"),
    [
        # ranks, nodes, TiB, and the files of pacnt and par_r
        (
            "gysela-weak-4",
            [
                (1024, 32, 0.5, 8, 128),
                (2048, 64, 1, 16, 256),
                (8192, 256, 4, 64, 1024),
                (12288, 384, 6, 96, 1536),
            ],
        ),
        (
            "gysela-weak-16",
            [
                (1024, 128, 0.5, 8, 128),
                (2048, 256, 1, 16, 256),
                (4096, 512, 2, 32, 512),
                (8192, 1024, 4, 64, 1024),
            ],
        ),
        (
            "gysela-strong",
            [
                (768, 96, 3, 48, 192),
                (1536, 192, 3, 48, 192),
                (3072, 384, 3, 48, 384),
                (6144, 768, 3, 48, 768),
            ],
        ),
    ],
)
def test_full_scale_gives_the_papers_tables_on_any_machine(lab, study, table):
    expected = [
        (method, ranks, nodes, size * TIB, files)
        for ranks, nodes, size, per_mu, per_row in table
        for method, files in (("sync", ranks), ("para", per_mu), ("pacnt", per_mu), ("par_r", per_row))
        if (study, method) != ("gysela-weak-16", "para")
    ]
    rows = lab.json("plan", study, "--full-scale")
    assert [tuple(row[key] for key in ("method", "ranks", "nodes", "bytes", "files")) for row in rows] == expected


def test_fitting_gives_up_mu_first_and_then_ranks_per_file():
    fitted, changes = fit(PAPER["gysela-weak-4"], capacity(nodes=48))
    assert changes == ["mu: 8, 16, 64, 96 -> 1, 2, 8, 12"]
    fitted, _ = fit(PAPER["gysela-weak-4"], capacity(nodes=12))
    assert [(point.mu, point.ranks_r, point.ranks_theta) for point in fitted.points] == [
        (mu, 8, 4) for mu in (1, 2, 8, 12)
    ]
    assert {point.block_bytes() for point in fitted.points} == {512 * MIB}


def test_a_tight_scratch_budget_costs_ranks_before_bytes_per_rank():
    roomy, _ = fit(PAPER["gysela-weak-4"], capacity(nodes=400, scratch=100 * GIB))
    tight, changes = fit(PAPER["gysela-weak-4"], capacity(nodes=400, scratch=4 * GIB))
    assert roomy.points[0].block_bytes() == 512 * MIB
    assert tight.points[0].block_bytes() < 512 * MIB
    assert any(change.startswith("bytes per rank: 512 MiB -> ") for change in changes)


@given(
    name=st.sampled_from(list(PAPER)),
    room=st.builds(
        capacity,
        nodes=st.integers(2, 500),
        ranks_per_node=st.integers(2, 128),
        memory=st.integers(16 * GIB, 256 * GIB),
        scratch=st.integers(GIB, 10 * TIB),
    ),
)
def test_a_fitted_study_fits_and_keeps_its_law_and_its_rows(name, room):
    study = PAPER[name]
    fitted, _ = fit(study, room)
    assert len(fitted.points) >= 2
    assert not any(Needs(fitted).shortfall(point, room) for point in fitted.points)
    assert all(small.rank_count < large.rank_count for small, large in pairwise(fitted.points))
    constant = {point.bytes if "strong" in name else point.block_bytes() for point in fitted.points}
    assert len(constant) == 1
    assert [point.row_bytes for point in fitted.points] == [point.row_bytes for point in study.points][
        : len(fitted.points)
    ]
    assert min(point.ranks_r for point in fitted.points) >= 2


def test_the_plan_says_what_was_shrunk_and_what_it_costs(lab):
    site = lab.write("big.yaml", CLUSTER | {"scratch": "."})
    arguments = ("plan", "gysela-strong", "--site", site, "--max-nodes", "4", "--max-scratch", "1 GiB")
    rows = lab.json(*arguments)
    assert max(row["nodes"] for row in rows) <= 4
    assert max(row["scratch_bytes"] for row in rows) <= GIB
    assert "mu: 48 -> 1" in rows[0]["fitted"]
    text = lab(*arguments).stdout
    for phrase in ("20 launches", "Writes", "reads", "peak", "node-hours", "Shrunk to fit"):
        assert phrase in text


def test_totals_agree_with_the_rows_and_cover_the_wall_time_requests():
    plan = full_scale_plan(Request(PAPER["gysela-weak-4"], Site.model_validate(CLUSTER)))
    rows, totals = list(plan_rows(plan)), totals_of(plan)
    assert sum(row["node_hours"] for row in rows) == pytest.approx(totals.node_hours)
    assert sum(row["bytes_read"] for row in rows) == totals.bytes_read == 5 * 4 * 11.5 * TIB
    assert sum(cost.launch_seconds(plan, launch) for launch in plan.launches) == pytest.approx(totals.seconds)
    assert all(cost.wall_seconds(plan, each) > 3 * cost.launch_seconds(plan, each) for each in plan.launches)


@pytest.mark.parametrize(("round_count", "allocation_count"), [(4, 4), (5, 5), (11, 11), (20, 10), (500, 10)])
def test_behind_a_queue_rounds_share_allocations_only_if_ten_remain(round_count, allocation_count):
    plan = full_scale_plan(Request(load_study("quickstart", [f"rounds={round_count}"]), Site.model_validate(CLUSTER)))
    assert len(plan.round_groups) == allocation_count


def test_rounds_are_shuffled_by_the_seed_and_points_are_spread_through_the_run():
    def plan(*overrides):
        return full_scale_plan(
            Request(
                load_study("quickstart", ["rounds=6", "rounds_per_launch=2", *overrides]), Site.model_validate(CLUSTER)
            )
        )

    def order(plan):
        return [[trial.variant.label for trial in plan.trials(launch)] for launch in plan.launches]

    assert order(plan()) == order(plan()) != order(plan("seed=2"))
    assert len({tuple(labels) for labels in order(plan())}) > 10
    assert all(set(Counter(labels).values()) == {2} for labels in order(plan()))
    for first in range(0, 15, 5):
        assert len({str(launch.point) for launch in plan().launches[first : first + 5]}) == 5


@pytest.mark.parametrize(
    ("changes", "phrase"),
    [
        ({"mesh": {"r": 4096, "theta": 4096, "phi": 1024, "vpar": 1024}}, "of memory on a node"),
        ({"points": [{"mu": 100_000}]}, "has 100,000 ranks, but there is room for"),
        (
            {
                "mesh": {"r": 512, "theta": 512, "phi": 16, "vpar": 16},
                "keep_checkpoints": True,
                "rounds": 10_000,
            },
            "scratch space",
        ),
        ({"methods": ["derect"]}, "Did you mean 'direct'?"),
    ],
)
def test_a_study_that_cannot_run_is_refused_before_anything_is_created(lab, changes, phrase):
    refusal = lab("run", lab.study(**changes), code=2)
    assert phrase in refusal.stderr
    assert len(refusal.stderr.splitlines()) == 1
    assert [path.name for path in lab.folder.iterdir()] == ["study.yaml"]
