"""Paths and hosts that differ from this machine's."""

import numpy as np

from support import reference
from support.lab import TINY, by_method, effective, launch


def test_romio_writes_to_a_scratch_path_with_a_colon(build, tmp_path):
    study = {"methods": [{"method": "para", "mpi_io": "romio"}]}
    record = launch(build, tmp_path, study, scratch=tmp_path / "2026-03-02T02:00")
    assert [row["status"] for row in record["rows"]] == ["ok", "ok"]


def test_direct_aligns_to_pages_of_64_kib_or_else_is_buffered(build, fault, tmp_path):
    mesh = {"r": 37, "theta": 29, "phi": 5, "vpar": 3}
    methods = ["direct", {"method": "direct", "segment_size": "8KiB", "label": "small"}]
    study = {"mesh": mesh, "methods": methods, "keep_checkpoints": True}
    record = launch(build, tmp_path, TINY | study, env=fault("large_pages", "/scratch/"))
    assert [row["reason"] for row in record["rows"]] == [None] * 4
    settings = {label: effective(row) for label, row in by_method(record).items()}
    assert (settings["direct"]["io"], settings["direct"]["alignment"]) == ("direct", 65536)
    assert "not whole pages" in settings["small"]["buffered_because"]
    for path in tmp_path.glob("scratch/*/f_mu0000.h5"):
        assert np.array_equal(reference.assemble([path], (3, 5, 29, 37)), reference.field(mesh, 0, 1))
