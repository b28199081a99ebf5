"""IOR's default output. Whatever is not IOR's own is passed over, wherever it stands."""

import re

import pyarrow as pa

from ckptlab.errors import UserError
from ckptlab.importers.ior.log import MESSAGES, NUMBER, Log, Result, without_rank_labels
from ckptlab.importers.ior.measurements import measurements
from ckptlab.importers.source import Source

_BANNER = ": MPI Coordinated Test of Parallel I/O"
# IOR's own padding tells a damaged result from a launcher's line that starts with the same word.
_PADDED = ("write     ", "read      ")
_FACTS = (
    "Began|Command line|Machine|StartTime|Path|api|apiVersion|test filename|access|type|pattern|segments"
    "|ordering in a file|ordering inter file|nodes|tasks|clients per node|clients|xfersize|blocksize"
    "|stonewallingTime|Using stonewalling|dryRun|fsync"
)
_PARTS = re.compile(
    rf"^[ \t]*(?:(?P<name>{_FACTS})(?: used)? *[:=](?P<fact>.*)"
    r"|TestID +: (?P<test>\d+)"
    r"|Test (?P<old_test>\d+) started: (?P<started>.*))"
    r"|(?P<header>(?:access +bw\(MiB/s\)|Operation +Max\(MiB\)).*)"
    rf"|IOR-(?P<version>\d[^\s:]{{0,40}}){_BANNER}"
    rf"|(?P<line>(?:^(?:write|read)[ \t]|{'|'.join(_PADDED)})[ \t]*(?:\d|inf|-?nan).*)"
    rf"|{MESSAGES}",
    re.MULTILINE,
)
_RESULT_COLUMNS = ("bw(MiB/s)", "total(s)", "block(KiB)", "xfer(KiB)")


def recognises(source: Source) -> bool:
    return _BANNER.encode() in source.content


def read(source: Source) -> pa.Table:
    log = Log()
    header: list[str] = []
    text = without_rank_labels(source.text)
    for match in _PARTS.finditer(text):
        match match.lastgroup:
            case "fact":
                log.add_fact(match["name"], match["fact"].strip())
            case "version":
                if match["version"][0] in "012":
                    raise UserError(f"It is from IOR {match['version']}. Only IOR 3 and later can be imported.")
                log.start_invocation(match["version"])
                header = []
            case "test" | "started":
                log.start_test()
                log.add_fact("TestID", match["test"] or match["old_test"])
                if match["started"]:
                    log.add_fact("StartTime", match["started"].strip())
            case "header":
                header = re.sub(r"(?<= iter).*", "", match["header"]).split()
            case "line":
                if header and not _add_line(log, header, match["line"].split()) and match["line"].startswith(_PADDED):
                    source.faults.append(f"The result '{match['line'].strip()[:60]}' is cut short or damaged.")
            case _:
                log.add_message(match)
    return measurements(log.tests, source)


def _add_line(log: Log, header: list[str], words: list[str]) -> bool:
    cells = dict(zip(header, words, strict=False))
    if "Operation" in cells:
        if "Test#" in cells and "Mean(MiB)" in cells:
            log.add_mean(cells["Test#"], cells["Operation"], cells["Mean(MiB)"])
        return True
    numbers = [cells.get(name, "") for name in _RESULT_COLUMNS]
    if not all(map(NUMBER.fullmatch, numbers)) or not re.fullmatch(r"\d{1,9}", cells.get("iter", "")):
        return False
    # More numbers than columns: a summary whose header was lost. Other words are a launcher's.
    if len(words) > len(header) and NUMBER.fullmatch(words[len(header)]):
        return False
    rate, seconds, block, transfer = numbers
    log.add_result(Result(cells["access"], int(cells["iter"]), rate, seconds, block, transfer))
    return True
