"""IOR 4's `summaryFormat=CSV`. It has the result lines alone: no date, API or command line."""

import re

import pyarrow as pa

from ckptlab.errors import UserError
from ckptlab.importers.ior.log import NUMBER, Log, Result, without_rank_labels
from ckptlab.importers.ior.measurements import measurements
from ckptlab.importers.source import Source

# With a column that someone has added, it is a plain CSV.
_HEADER = re.compile(r"(?<![,;])access,bw\(MiB/s\),.{0,200},iter(?=\s|$)")
_RESULT = re.compile(r"(?:write|read),(?=\d|inf|-?nan).*")
_PER_RANK_HEADER = b"access,rank,runtime"
# Its facts run together, with no separator.
_OF_IOR_3 = re.compile(rb"(?:single-shared-file|file-per-process)(?:independent|collective)")
_RESULT_COLUMNS = ("bw(MiB/s)", "total(s)", "block(KiB)", "xfer(KiB)")


def recognises(source: Source) -> bool:
    content = source.content
    return _has_header(source) or _PER_RANK_HEADER in content[:100] or bool(_OF_IOR_3.search(content[:65536]))


def _has_header(source: Source) -> bool:
    return b"access,bw(" in source.content and bool(_HEADER.search(source.text))


def read(source: Source) -> pa.Table:
    if not _has_header(source) and _OF_IOR_3.search(source.content):
        raise UserError("IOR 3 prints no results with summaryFormat=CSV. Run it with its text or JSON output.")
    if _PER_RANK_HEADER in source.content[:100]:
        raise UserError(
            "It holds each rank's share of an IOR run (saveRankPerformanceDetailsCSV), and no result of the run "
            "as a whole. Import IOR's own output; IO500 puts it beside this file, as .txt."
        )
    log = Log()
    header: list[str] = []
    for number, line in enumerate(without_rank_labels(source.text).split("\n"), start=1):
        if match := _HEADER.search(line):
            header = match[0].split(",")
            log.start_invocation("")
        elif header and (match := _RESULT.search(line)):
            cells = dict(zip(header, match[0].strip().split(","), strict=False))
            rate, seconds, block, transfer = numbers = [cells.get(name, "") for name in _RESULT_COLUMNS]
            if all(map(NUMBER.fullmatch, numbers)) and re.fullmatch(r"\d{1,9}", cells.get("iter", "")):
                log.add_fact("tasks", cells.get("numTasks", ""))
                log.add_result(Result(cells["access"], int(cells["iter"]), rate, seconds, block, transfer))
            else:
                source.faults.append(f"Line {number} is cut short or damaged.")
    source.notes.append(
        "IOR's CSV names no API and few options, so runs that differ only in those share a series. "
        "Its text and JSON outputs have them all."
    )
    return measurements(log.tests, source)
