"""Reads a log with PyDarshan, and sums its records for each layer and operation."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

# Darshan's name of each layer, from the application down.
LAYERS = ("MPI-IO", "STDIO", "POSIX")
_SHARED = -1
_BYTES = {"write": "BYTES_WRITTEN", "read": "BYTES_READ"}


class Record(NamedTuple):
    """One file, for one rank or for all that share it. The counters' names have lost their prefix."""

    path: str
    rank: int
    counters: Mapping[str, Any]


class Total(NamedTuple):
    layer: str
    operation: str
    bytes: int
    files: int
    seconds: float
    largest_file: str
    syncs: int
    # A file was both read and written, so a time that Darshan has only for both had to be split.
    is_split: bool
    # Darshan ran out of memory for records.
    is_partial: bool


class Job(NamedTuple):
    facts: dict[str, Any]
    command: str
    mounts: list[tuple[str, str]]
    totals: list[Total]


def read_job(path: str) -> Job:
    from darshan.backend import cffi_backend as darshan

    log = darshan.log_open(path)
    if not log["handle"]:
        raise ValueError("PyDarshan cannot open it")
    facts, command, mounts = darshan.log_get_job(log), darshan.log_get_exe(log), darshan.log_get_mounts(log)
    modules, totals = darshan.log_get_modules(log), []
    for layer in (layer for layer in LAYERS if layer in modules):
        paths, records = darshan.log_get_name_records(log), []
        names = [name.partition("_")[2] for name in darshan.counter_names(layer) + darshan.fcounter_names(layer)]
        while record := darshan.log_get_record(log, layer):
            counters = dict(zip(names, record["counters"].tolist() + record["fcounters"].tolist(), strict=True))
            records.append(Record(paths.get(record["id"], ""), record["rank"], counters))
        totals += totals_of(layer, records, modules[layer]["partial_flag"])
    return Job(facts, command, mounts, totals)


def totals_of(layer: str, records: Sequence[Record], is_partial: bool = False) -> list[Total]:
    # <STDOUT> and its like are no file system.
    files = [record for record in records if not record.path.startswith("<")]
    totals = []
    for operation, counter in _BYTES.items():
        sizes: Counter[str] = Counter()
        for record in files:
            sizes[record.path] += max(record.counters[counter], 0)
        if sizes := +sizes:
            syncs = sum(max(each.counters.get(name, 0), 0) for each in files for name in ("SYNCS", "FSYNCS", "FDSYNCS"))
            is_split = any(all(each.counters[name] > 0 for name in _BYTES.values()) for each in files)
            seconds, largest = _slowest_seconds(files, operation), sizes.most_common(1)[0][0]
            totals.append(
                Total(layer, operation, sizes.total(), len(sizes), seconds, largest, syncs, is_split, is_partial)
            )
    return totals


def _slowest_seconds(records: Sequence[Record], operation: str) -> float:
    """Darshan's own estimate: the slowest rank's time in its own files, plus the slowest rank's in each shared one.

    Darshan has that time for reading, writing and metadata together. Each file's is split as its reads and writes are.
    """

    def share(some: Sequence[Record]) -> float | None:
        read, write = (sum(each.counters[name] for each in some) for name in ("F_READ_TIME", "F_WRITE_TIME"))
        return float((write if operation == "write" else read) / (read + write)) if read + write > 0 else None

    overall = share(records) or 0.0
    by_rank: dict[int, float] = {}
    for record in records:
        names = ("F_SLOWEST_RANK_TIME",) if record.rank == _SHARED else ("F_READ_TIME", "F_WRITE_TIME", "F_META_TIME")
        own = share([record])
        seconds = sum(record.counters[name] for name in names) * (overall if own is None else own)
        by_rank[record.rank] = by_rank.get(record.rank, 0.0) + seconds
    return by_rank.pop(_SHARED, 0.0) + max(by_rank.values(), default=0.0)
