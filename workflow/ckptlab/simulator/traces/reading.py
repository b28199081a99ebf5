"""Reads a trace of either kind."""

import re
from pathlib import Path

from ckptlab.errors import UserError
from ckptlab.importers.source import read_content
from ckptlab.simulator.traces import sacct, swf
from ckptlab.simulator.traces.trace import Trace


def _read_text(path: Path) -> str:
    """Only numbers and column names are read, so a job's name in another encoding does no harm."""
    try:
        text = read_content(path).decode("utf-8-sig", errors="replace")
    except UserError as error:
        raise UserError(f"{path}: {error}") from None
    if "\0" in text[:100]:
        raise UserError(f"{path}: not text in UTF-8. Save it as UTF-8, plain or packed by gzip.")
    return text


def read_trace(path: Path, cores_per_node: int | None = None, columns: str | None = None) -> Trace:
    lines = re.split(r"\r\n?|\n", _read_text(path))
    # A title, or the command that made the file, may stand before the first row.
    for index, line in enumerate(lines[:1000]):
        if line.lstrip().startswith(";"):
            continue
        if sacct.header_separator(line) or (line.count("|") > 1 and re.search(r"\|\d", line)):
            trace = sacct.read_sacct(path.name, lines, index, columns, cores_per_node)
            advice = f"Make it with `{sacct.COMMAND}`, or name the columns of a file with no header in --columns."
            break
        if re.fullmatch(r"\s*(-?[\d.]+\s+){4}.*", line):
            trace = swf.read_swf(path.name, lines, cores_per_node)
            advice = "A job needs a submit time, a run time and processors."
            break
    else:
        raise UserError(
            f"{path}: holds no jobs in the Standard Workload Format, nor sacct's parsable output. "
            f"Make that with `{sacct.COMMAND}`."
        )
    if not trace.jobs:
        raise UserError(" ".join(filter(None, [f"{path}: no job can be used.", trace.left_out(), advice])))
    return trace
