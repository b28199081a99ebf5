"""A Darshan log gives a row for its job's writes, and one for its reads."""

import math
from datetime import UTC, datetime

import pyarrow as pa

from ckptlab.errors import UserError
from ckptlab.importers.darshan.isolation import read_apart
from ckptlab.importers.darshan.library import require_darshan_library
from ckptlab.importers.darshan.totals import Job, Total
from ckptlab.importers.paths import lasting_name
from ckptlab.importers.rows import Row, flat, run_name, series_columns, table_of
from ckptlab.importers.source import Source
from ckptlab.storage import digest

# It follows the version, in the byte order of the machine that wrote the log.
_MAGIC = [(6567223).to_bytes(8, "little"), (6567223).to_bytes(8, "big")]
_MOST_OF_THE_BYTES = 0.9


def recognises(source: Source) -> bool:
    return source.content[8:16] in _MAGIC


def read(source: Source) -> pa.Table:
    require_darshan_library()
    return table_of(rows_of(read_apart(source.content), source))


def rows_of(job: Job, source: Source) -> list[Row]:
    rows = []
    for operation in ("write", "read"):
        totals = [total for total in job.totals if total.operation == operation]
        # The same bytes pass through several layers. The highest that has them is what the application saw.
        most = max((total.bytes for total in totals), default=0)
        if total := next((total for total in totals if total.bytes >= _MOST_OF_THE_BYTES * most), None):
            rows.append(_row(job, total, source))
    return rows


def _row(job: Job, total: Total, source: Source) -> Row:
    facts = job.facts
    try:
        time = datetime.fromtimestamp(facts["start_time_sec"], UTC)
    except ValueError, OverflowError, OSError:
        raise UserError("The Darshan log is damaged: its start time is out of range.") from None
    identity = [facts[name] for name in ("uid", "jobid", "start_time_sec", "start_time_nsec", "run_time", "nprocs")]
    identity += [job.command, [(each.bytes, each.largest_file) for each in job.totals]]
    program, *arguments = job.command.split() or ["unknown"]
    mounts = (each for each in job.mounts if total.largest_file.startswith(f"{each[0].rstrip('/')}/"))
    mount, filesystem = max(mounts, key=lambda each: len(each[0]), default=(None, None))
    series = series_columns(
        source,
        scratch=mount,
        study="darshan",
        workload="darshan",
        method=lasting_name(program),
        base_method=lasting_name(program),
        operation=total.operation,
        point=f"{facts['nprocs']} ranks",
        ranks=facts["nprocs"],
        options={},
        settings={"arguments": " ".join(map(_lasting_argument, arguments)), "layer": total.layer},
    )
    effective: Row = {"time_is_split": total.is_split, "partial_log": total.is_partial}
    if total.operation == "write":
        # Darshan counts flushes, but cannot say whether one followed the last write.
        effective["flushed"] = "unknown" if any(each.syncs for each in job.totals) else False
    if total.is_partial:
        source.notes.append("Darshan ran out of memory for records, so the totals lack some files.")
    seconds = total.seconds if 0 < total.seconds < math.inf else None
    return series | {
        "id": f"darshan/{digest(identity)}/{total.operation}",
        "run": run_name(time, "darshan", identity),
        "time": time,
        "filesystem": filesystem,
        "allocation": str(facts["jobid"]),
        "round": 1,
        "status": "ok" if seconds else "unavailable",
        "reason": None if seconds else "the log has no valid time for this operation",
        "bytes": total.bytes,
        "files": total.files,
        "seconds": seconds,
        "bandwidth_bytes_per_s": seconds and total.bytes / seconds,
        "software": flat({"darshan": facts["metadata"].get("lib_ver")}),
        "effective_settings": flat(effective),
    }


def _lasting_argument(word: str) -> str:
    return lasting_name(word) if "/" in word or "." in word else word
