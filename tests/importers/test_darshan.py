import pytest

from ckptlab.importers.darshan import library, log
from ckptlab.importers.darshan.totals import Job, Record, totals_of
from ckptlab.importers.source import Choices, Source

HEADER = b"3.41\0\0\0\0" + (6567223).to_bytes(8, "little")


def record(path, rank, written=0, read=0, write_time=0.0, read_time=0.0, meta_time=0.0, slowest=0.0):
    counters = {"BYTES_WRITTEN": written, "BYTES_READ": read, "F_SLOWEST_RANK_TIME": slowest}
    return Record(
        path, rank, counters | {"F_WRITE_TIME": write_time, "F_READ_TIME": read_time, "F_META_TIME": meta_time}
    )


def test_the_time_is_the_slowest_ranks_in_its_own_files_plus_that_in_shared_ones():
    records = [
        record("/s/a", 0, written=10, write_time=1, meta_time=0.5),
        record("/s/b", 1, written=10, write_time=1),
        record("/s/c", 1, written=10, write_time=1),
        record("/s/shared", -1, written=70, read=5, write_time=6, read_time=2, slowest=4),
        record("<STDOUT>", 0, written=999, write_time=9),
    ]
    write, read = totals_of("POSIX", records)
    assert (write.bytes, write.files, write.seconds, write.is_split) == (100, 4, 2 + 3, True)
    assert (read.bytes, read.files, read.seconds) == (5, 1, 1)


def test_bytes_count_once_at_the_highest_layer_that_has_them(tmp_path):
    def rows(job_id):
        path = f"/scratch/job{job_id}/out.{job_id}.h5"
        totals = totals_of("MPI-IO", [record(path, 0, written=100, read=1, write_time=2, read_time=1)])
        totals += totals_of("POSIX", [record(path, 0, written=100, read=50, write_time=1, read_time=5)])
        facts = dict.fromkeys(["uid", "jobid", "start_time_sec", "start_time_nsec", "run_time"], job_id)
        job = Job(
            facts | {"nprocs": 4, "metadata": {}}, f"/bin/app {path}", [("/", "xfs"), ("/scratch", "gpfs")], totals
        )
        return log.rows_of(job, Source(tmp_path, b"", Choices()))

    first, second = rows(123456), rows(234567)
    assert [(row["operation"], row["bytes"], row["seconds"]) for row in first] == [("write", 100, 2), ("read", 50, 5)]
    assert (first[0]["scratch"], first[0]["filesystem"], first[0]["method"]) == ("/scratch", "gpfs", "app")
    assert first[0]["series"] == second[0]["series"]
    assert first[0]["run"] != second[0]["run"]


def test_a_damaged_log_is_named(importer):
    pytest.importorskip("darshan")
    assert "log is damaged" in importer.outcome(HEADER + b"\xff" * 2000).reason


@pytest.fixture
def unchecked_library():
    library.require_darshan_library.cache_clear()


def test_without_pydarshan_the_message_names_the_extra(importer, monkeypatch, unchecked_library):
    monkeypatch.setattr(library, "find_spec", lambda name: None)
    assert "ckptlab[darshan]" in importer.outcome(HEADER).reason


def test_without_libdarshan_util_the_message_gives_the_install_command(importer, monkeypatch, unchecked_library):
    pytest.importorskip("darshan")

    def fail_import(name):
        raise RuntimeError("Could not find libdarshan-util.so!")

    monkeypatch.setattr(library, "import_module", fail_import)
    assert "--only-binary :all: --python-version 3.12 --target" in importer.outcome(HEADER).reason
