"""The table of formats. A new one is a file with `recognises` and `read`, and a row here."""

from collections.abc import Callable
from typing import NamedTuple

import pyarrow as pa

from ckptlab.errors import UserError
from ckptlab.importers import export, plain_csv
from ckptlab.importers.darshan import log as darshan_log
from ckptlab.importers.ior import csv_output, json_output, text_output
from ckptlab.importers.reframe import perflog, report
from ckptlab.importers.reframe.identity import PERFLOG_FORMAT, REPORT_FORMAT
from ckptlab.importers.source import Source

PLAIN_CSV_FORMAT = "CSV"


class Format(NamedTuple):
    name: str
    recognises: Callable[[Source], bool]
    read: Callable[[Source], pa.Table]


# The first that recognises a file reads it, so those with the surest signs come first.
FORMATS = [
    Format("ckptlab Parquet", export.is_parquet, export.read_parquet),
    Format("Darshan log", darshan_log.recognises, darshan_log.read),
    Format("ckptlab JSON", export.is_json, export.read_json),
    Format("ckptlab CSV", export.is_csv, export.read_csv),
    Format(REPORT_FORMAT, report.recognises, report.read),
    Format("IOR JSON", json_output.recognises, json_output.read),
    Format("IOR text", text_output.recognises, text_output.read),
    Format("IOR CSV", csv_output.recognises, csv_output.read),
    Format(PERFLOG_FORMAT, perflog.recognises, perflog.read),
    Format(PLAIN_CSV_FORMAT, plain_csv.recognises, plain_csv.read),
]


def format_of(source: Source) -> Format:
    if not source.content or source.content.isspace():
        raise UserError("It is empty, so it has no results.")
    for candidate in FORMATS:
        if candidate.recognises(source):
            return candidate
    if b"\0" in source.content[:1024]:
        raise UserError(
            "It is of an unknown kind, and no UTF-8 text. Unpack an archive first; save a sheet as 'CSV UTF-8'."
        )
    raise UserError(
        "It is of an unknown kind: not IOR 3 or 4 output, a ReFrame perflog or run report, a Darshan log, "
        "a ckptlab export, or a CSV with a header."
    )
