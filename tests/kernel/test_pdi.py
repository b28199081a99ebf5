"""The method pdi. Most tests need CKPTLAB_TEST_PDI_ROOT: a PDI built with the default toolchain."""

import os
from pathlib import Path
from unittest import mock

import h5py
import numpy as np
import pytest
import yaml

from ckptlab.execution.build import build_kernel
from ckptlab.paths import root
from ckptlab.site.default_toolchain import environment_for
from ckptlab.site.local import local_site
from support import reference
from support.lab import TINY, by_method, effective, launch

LAYOUTS = ["sync", "para", "pacnt", "par_r"]
MESH = {"r": 37, "theta": 29, "phi": 5, "vpar": 7}
POINT = {"mu": 2, "ranks_r": 3, "ranks_theta": 2}


def test_pdi_is_unavailable_by_default_and_says_how_to_get_it(build, tmp_path):
    rows = by_method(launch(build, tmp_path, {"methods": ["pdi", "sync"]}))
    assert (rows["pdi"]["status"], rows["sync"]["status"]) == ("unavailable", "ok")
    assert "-DCKPTLAB_PDI=ON" in rows["pdi"]["reason"]
    assert "seconds" not in rows["pdi"]


@pytest.fixture(scope="module")
def pdi_build():
    prefix = os.environ.get("CKPTLAB_TEST_PDI_ROOT")
    if not prefix:
        pytest.skip("CKPTLAB_TEST_PDI_ROOT names no installed PDI")
    options = ("-DCKPTLAB_PDI=ON", f"-DPDI_ROOT={prefix}")
    with mock.patch.dict(os.environ, environment_for("default")):
        return build_kernel(local_site().partitions[0].model_copy(update={"cmake_options": options}))


@pytest.fixture(scope="module", params=[0, 2], ids=["plain", "ghosts"])
def record(request, pdi_build, tmp_path_factory):
    shipped = [{"method": "pdi", "layout": layout, "label": f"pdi-{layout}"} for layout in LAYOUTS]
    study = {"mesh": MESH, "points": [POINT], "methods": LAYOUTS + shipped, "keep_checkpoints": True}
    folder = tmp_path_factory.mktemp("pdi")
    # PDI expands $ in a tree's text, and must not in the file name that it is given.
    return launch(pdi_build, folder, study | {"ghost_cells": request.param}, scratch=folder / "à $step")


def files_of(row):
    return {path.name: path for path in Path(row["path"]).glob("*.h5")}


def contents(path):
    """All but the padding of stacked blocks, where data sieving in MPI-IO may leave stale bytes."""

    def described(data):
        attributes = {key: (value.dtype, value.tolist()) for key, value in data.attrs.items()}
        return data.dtype, data.shape, data.chunks, attributes

    with h5py.File(path) as file:
        values = {name: data[...] for name, data in file.items()}
        for layer, (*_, theta, r) in enumerate(values.get("extent", [])):
            values["f"][layer, :, :, theta:] = values["f"][layer, :, :, :, r:] = 0
        return {name: (described(data), values[name].tobytes()) for name, data in file.items()}


def shipped_tree(layout):
    return (root() / "data" / "pdi" / f"{layout}.yaml").read_text()


def own_tree(layout, tree):
    return {"method": "pdi", "layout": layout, "tree": tree, "label": "own"}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_shipped_tree_writes_what_the_native_method_does(record, layout):
    rows = by_method(record)
    assert rows[f"pdi-{layout}"]["status"] == "ok", rows[f"pdi-{layout}"]["reason"]
    ours, native = files_of(rows[f"pdi-{layout}"]), files_of(rows[layout])
    assert ours.keys() == native.keys()
    assert len(ours) == rows[f"pdi-{layout}"]["files"] == rows[layout]["files"]
    for name, path in ours.items():
        assert contents(path) == contents(native[name])


@pytest.mark.parametrize("operation", ["write", "read"])
def test_the_record_names_the_version_of_pdi_and_the_native_reader(record, operation):
    settings = effective(by_method(record, operation)["pdi-para"])
    assert settings["pdi"].startswith("1.")
    assert settings["read_by"] == "para"
    # Only the native read can say whether it was collective.
    assert ("transfer" in settings) == (operation == "read")


def test_an_own_tree_can_chunk_and_compress(pdi_build, tmp_path):
    tree = yaml.safe_load(shipped_tree("para"))
    tree["plugins"]["decl_hdf5"]["write"]["f"] |= {"chunking": [1, 8, 16, 16], "deflate": 1}
    study = {"methods": [own_tree("para", yaml.safe_dump(tree, sort_keys=False))], "keep_checkpoints": True}
    with h5py.File(files_of(by_method(launch(pdi_build, tmp_path, study))["own"])["f_mu0000.h5"]) as file:
        assert (file["f"].chunks, file["f"].compression) == ((1, 8, 16, 16), "gzip")
        assert np.array_equal(file["f"], reference.field(TINY["mesh"], 0, 1))


def assert_fails_alone(build, folder, method, reason):
    record = launch(build, folder, {"methods": [method, "pdi"], "ghost_cells": 1})
    for operation in ("write", "read"):
        rows = by_method(record, operation)
        assert (rows["own"]["status"], rows["pdi"]["status"]) == ("failed", "ok")
        assert reason in rows["own"]["reason"]
        assert "seconds" not in rows["own"]


@pytest.mark.parametrize(
    ("right", "wrong", "reason"),
    [
        ("collision_policy", "colision_policy", "Unknown key in HDF5 file configuration: `colision_policy'"),
        ("plugins:", "plugins: [", "did not find expected"),
        ("  decl_hdf5:", "  absent:\n  decl_hdf5:", "Unable to load plugin `absent'"),
        ("{step: $step,", "{step: $stop,", "stop"),
        ("on_event: checkpoint", "on_event: never", "the PDI tree did not write f_mu0000_rank"),
        ('"$memory_start[3]"', "0", "wrong data read back"),
    ],
    ids=["unknown key", "no YAML", "unknown plugin", "unknown name", "no write", "ghost cells written"],
)
def test_a_wrong_tree_fails_its_own_rows_and_says_why(pdi_build, tmp_path, right, wrong, reason):
    tree = shipped_tree("sync").replace(right, wrong)
    assert_fails_alone(pdi_build, tmp_path, own_tree("sync", tree), reason)


def test_a_tree_of_another_layout_fails(pdi_build, tmp_path):
    method = own_tree("pacnt", shipped_tree("para"))
    assert_fails_alone(pdi_build, tmp_path, method, "unexpected number of axes")
