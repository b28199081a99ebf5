"""Each method's files, read with stock h5py and compared with the field's definition."""

import json
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
import xxhash

from ckptlab.study.methods import methods
from support import reference
from support.lab import METHODS, by_method, effective, launch

MESH = {"r": 37, "theta": 29, "phi": 5, "vpar": 7}
SHAPE = (7, 5, 29, 37)
POINT = {"mu": 2, "ranks_r": 3, "ranks_theta": 2}
TUNED = [
    {"method": "direct", "files_per_mu": 4, "segment_size": "8KiB", "label": "four"},
    {"method": "direct", "files_per_mu": "ranks", "io": "buffered", "alignment": "64KiB", "label": "each"},
    {"method": "para", "chunked": True, "ghosts": "pack", "label": "chunked"},
    {"method": "pacnt", "transfer": "independent", "alignment": "1MiB", "label": "independent"},
    {"method": "par_r", "mpi_io": "romio", "label": "romio"},
    {"method": "pacnt", "hints": {"cb_buffer_size": 1048576, "nonsense": 1}, "label": "hinted"},
]
LABELS = METHODS + [entry["label"] for entry in TUNED]


@pytest.fixture(scope="module", params=[0, 2], ids=["plain", "ghosts"])
def record(request, build, tmp_path_factory):
    study = {"mesh": MESH, "points": [POINT], "methods": METHODS + TUNED, "keep_checkpoints": True}
    return launch(build, tmp_path_factory.mktemp("layouts"), study | {"ghost_cells": request.param})


def files_of(record, label, mu="?"):
    return sorted(Path(by_method(record)[label]["path"]).glob(f"f_mu000{mu}*.h5"))


@pytest.mark.parametrize("label", LABELS)
def test_the_files_hold_the_field(record, label):
    for mu in range(2):
        assert np.array_equal(reference.assemble(files_of(record, label, mu), SHAPE), reference.field(MESH, mu, 1))


def test_file_counts_are_the_papers(record):
    expected = {"sync": 12, "para": 2, "pacnt": 2, "par_r": 4, "direct": 2, "four": 8, "each": 12}
    for label, count in expected.items():
        assert by_method(record)[label]["files"] == len(files_of(record, label)) == count


def test_every_write_has_a_cold_checked_read(record):
    assert len(record["rows"]) == 2 * len(LABELS)
    for row in record["rows"]:
        assert (row["status"], row["bytes"], row["ranks"]) == ("ok", 2 * 8 * np.prod(SHAPE), 12)
        assert row["seconds"] == max(record["rank_times"][row["id"]]["seconds"])
        assert row["bandwidth_bytes_per_s"] == row["bytes"] / row["seconds"]
    for row in by_method(record, "read").values():
        assert row["cached_fraction"] == 0 or row["filesystem"] == "tmpfs"


def test_sync_gives_each_rank_its_own_block(record):
    expected = reference.blocks(reference.field(MESH, 1, 1), 3, 2)
    for path, block in zip(files_of(record, "sync", 1), expected, strict=True):
        with h5py.File(path) as file:
            assert np.array_equal(file["f"], block)


@pytest.mark.parametrize(
    ("label", "shape"), [("para", SHAPE), ("pacnt", (6, 7, 5, 15, 13)), ("par_r", (3, 7, 5, 15, 13))]
)
def test_shared_files_hold_one_contiguous_dataset(record, label, shape):
    for path in files_of(record, label):
        with h5py.File(path) as file:
            assert (file["f"].shape, file["f"].dtype, file["f"].chunks) == (shape, np.float64, None)


def test_par_r_files_each_span_r_at_one_theta(record):
    with h5py.File(files_of(record, "par_r", 0)[1]) as file:
        assert file["offset"][...].tolist() == [[0, 0, 15, 0], [0, 0, 15, 13], [0, 0, 15, 25]]


@pytest.mark.parametrize(("label", "alignment"), [("direct", 4096), ("four", 4096), ("each", 65536)])
def test_direct_blocks_are_contiguous_aligned_and_checksummed(record, label, alignment):
    first = files_of(record, label, 1)[0]
    expected = reference.blocks(reference.field(MESH, 1, 1), 3, 2)
    with h5py.File(first) as file:
        segment = int(file.attrs["segment_size"])
        for source, block, checksums in zip(file["f"].virtual_sources(), expected, file["checksums"], strict=True):
            dataset = file[source.dset_name]
            path, address = Path(dataset.file.filename), dataset.id.get_offset()
            stored = path.read_bytes()[address : address + block.nbytes]
            assert address % alignment == 0
            assert stored == block.tobytes()
            found = [xxhash.xxh3_64_intdigest(stored[at : at + segment]) for at in range(0, len(stored), segment)]
            assert found == checksums[: len(found)].tolist()


def test_a_moved_folder_still_opens(record, tmp_path):
    moved = shutil.copytree(by_method(record)["four"]["path"], tmp_path / "déplacé ici")
    with h5py.File(moved / "f_mu0000.h5") as file:
        assert np.array_equal(file["f"], reference.field(MESH, 0, 1))


def test_h5py_fails_on_a_missing_part_and_never_reads_another_checkpoints(record, tmp_path, monkeypatch):
    copy = shutil.copytree(by_method(record)["four"]["path"], tmp_path / "copy")
    next(copy.glob("f_mu0000_part0001*")).unlink()
    monkeypatch.chdir(by_method(record)["each"]["path"])
    with h5py.File(copy / "f_mu0000.h5") as file, pytest.raises(OSError, match="read data"):
        file["f"][...]


def test_the_record_says_what_took_effect(record):
    rows = by_method(record)
    assert effective(rows["para"]).items() >= {"mpi_io": "ompio", "transfer": "collective"}.items()
    assert effective(rows["independent"]).items() >= {"transfer": "independent", "alignment": 2**20}.items()
    assert effective(rows["romio"])["mpi_io"] == "romio"
    assert effective(rows["hinted"])["hints"] == {"cb_buffer_size": "1048576"}
    assert effective(rows["hinted"])["ignored_hints"] == "nonsense"
    assert effective(rows["each"]).items() >= {"io": "buffered", "files_per_mu": 6, "striping": "none"}.items()
    assert json.loads(rows["sync"]["software"]).keys() >= {"mpi", "hdf5", "compiler", "build", "linux"}


def test_a_silent_drop_to_independent_io_is_recorded(build, tmp_path):
    row = by_method(launch(build, tmp_path, {"methods": ["pacnt"]}, env={"HDF5_MPI_OPT_TYPES": "0"}))["pacnt"]
    assert effective(row)["transfer"] == "independent"
    assert "HDF5_MPI_OPT_TYPES" in effective(row)["not_collective_because"]


def test_an_aligned_array_is_written_with_no_copy(build, tmp_path):
    study = {"mesh": MESH, "methods": [{"method": "direct", "segment_size": "8KiB", "label": "d"}]}
    record = launch(build, tmp_path, study | {"array": "huge_pages", "keep_checkpoints": True})
    assert effective(by_method(record)["d"])["staged"] is False
    assert np.array_equal(reference.assemble(files_of(record, "d"), SHAPE), reference.field(MESH, 0, 1))


def test_direct_is_buffered_where_there_is_no_direct_io_and_says_so(build, tmp_path, mount):
    record = launch(build, tmp_path, {"methods": ["direct"]}, scratch=mount("ram", "-t", "ramfs", "none"))
    settings = effective(by_method(record)["direct"])
    assert (settings["io"], settings["preallocated"]) == ("buffered", False)
    assert "no direct I/O" in settings["buffered_because"]
    assert by_method(record, "read")["direct"]["cached_fraction"] > 0.5


def test_a_sampled_check_reads_boxes_and_times_no_read(build, tmp_path):
    study = {"mesh": MESH, "points": [POINT], "methods": METHODS, "check": "sample", "warm_up": "small"}
    rows = launch(build, tmp_path, study)["rows"]
    assert [(row["operation"], row["status"]) for row in rows] == [("write", "ok")] * 5
    assert not list((tmp_path / "scratch").iterdir())


def test_subfiling_is_unavailable_where_hdf5_lacks_it(build, tmp_path):
    rows = by_method(launch(build, tmp_path, {"methods": ["subfiling", "sync"]}))
    assert (rows["subfiling"]["status"], rows["sync"]["status"]) == ("unavailable", "ok")
    assert rows["subfiling"]["reason"] == "this HDF5 was built without the subfiling driver"
    assert "seconds" not in rows["subfiling"]


def test_the_table_of_methods_lists_what_the_kernel_has(build):
    assert sorted(methods()) == build.software["methods"]
