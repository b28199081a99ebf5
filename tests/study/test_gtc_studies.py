import pytest

from ckptlab.errors import UserError
from ckptlab.study.capacity import Capacity, Needs
from ckptlab.study.fitting.fit import fit
from ckptlab.study.loading import load_study, parse_study
from ckptlab.units import GIB, MIB
from support.lab import GTC


def test_full_scale_gives_the_counts_of_table_2(lab):
    rows = lab.json("plan", "gtc-files", "--full-scale")
    assert [(row["ranks"], row["nodes"], row["files"], row["index_files"]) for row in rows] == [
        (3072, 512, 48_147, 0),
        (3072, 512, 6_148, 28),
    ]


def adios2(**settings):
    return {"methods": [{"method": "adios2", **settings}]}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (adios2(engine="BP6"), "engine is 'BP6'"),
        (adios2(parameters={"StatLevel": 0}), "which BP5 would ignore. Did you mean 'StatsLevel'?"),
        (adios2(engine="bp4", parameters={"DirectIO": True}), "has DirectIO, which BP4 would ignore"),
        (adios2(parameters={"BurstBufferPath": "/x"}), "neither flush nor check"),
        (adios2(writers_per_node=2, parameters={"numaggregators": 1}), "both writers_per_node and NumAggregators"),
        ({"methods": ["direct"]}, "direct cannot write the workload gtc. Use posix, adios2."),
        ({"mesh": {}}, "mesh is not a known key"),
        ({"ghost_cells": 1}, "ghost_cells is for the workload gysela"),
        ({"outputs": {"snapshots": {"variables": 1, "bytes": 8}}}, "Did you mean 'snapshot'?"),
        ({"outputs": {"snapshot": {"variable": 1, "bytes": 8}}}, "Did you mean 'variables'?"),
        ({"points": [{"ranks": 1, "steps": 6}]}, "planes is 2"),
        ({"points": [{"ranks": 2, "steps": 9}]}, "would be written 3 times"),
        ({"points": [{"ranks": 2, "steps": 1}]}, "every is 2, but there are only 1 steps"),
    ],
)
def test_a_fault_is_named_before_any_launch(changes, message):
    with pytest.raises(UserError) as error:
        parse_study(GTC | changes, "gtc.yaml")
    assert message in str(error.value)


@pytest.mark.parametrize("name", ["gtc-files", "gtc-snapshots", "gtc-writers", "gtc-metadata"])
@pytest.mark.parametrize(("nodes", "scratch"), [(1, 64 * MIB), (2, GIB), (20, 500 * GIB)])
def test_a_fitted_study_fits_is_valid_and_keeps_its_streams(name, nodes, scratch):
    study, room = load_study(name), Capacity(nodes, 16, 64 * GIB, scratch, 10**6)
    fitted, changes = fit(study, room)
    assert changes
    assert not any(Needs(fitted).shortfall(point, room) for point in fitted.points)
    assert type(study).model_validate(fitted.model_dump()) == fitted
    before, after = ([each.name for each in one.points[0].streams(study.methods[0], 1)] for one in (study, fitted))
    assert before == after
