"""Blocks past the 2 GiB of MPI's counts and of one pwrite, and past the 4 GiB of a 32-bit size."""

import shutil
from pathlib import Path

import h5py
import numpy as np
import psutil
import pytest

from ckptlab.units import GIB
from support import reference
from support.lab import METHODS, by_method, launch

pytestmark = pytest.mark.skipif(psutil.virtual_memory().available < 10 * GIB, reason="needs 10 GiB of memory")


def test_every_method_takes_more_than_2_gib_on_one_rank(build, tmp_path):
    mesh = {"r": 512, "theta": 256, "phi": 64, "vpar": 33}
    study = {"mesh": mesh, "points": [{}], "methods": METHODS, "warm_up": "small"}
    for row in launch(build, tmp_path, study)["rows"]:
        assert (row["status"], row["reason"]) == ("ok", None)
        assert row["bytes"] > 2 * GIB


def test_h5py_reads_a_direct_block_of_more_than_4_gib(build, tmp_path):
    mesh = {"r": 512, "theta": 256, "phi": 32, "vpar": 129}
    study = {
        "mesh": mesh,
        "points": [{}],
        "methods": ["direct"],
        "warm_up": "small",
        "keep_checkpoints": True,
    }
    folder = Path(by_method(launch(build, tmp_path, study))["direct"]["path"])
    with h5py.File(folder / "f_mu0000.h5") as file:
        ends = np.stack([file["f"][0], file["f"][128]])
    shutil.rmtree(folder)
    assert np.array_equal(ends, reference.field(mesh, 0, 1, planes=[0, 128]))
