"""Imports files that a test writes, in process, and makes up IOR's output for them."""

import json
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

from ckptlab.importers.importing import import_files
from ckptlab.importers.source import Choices
from ckptlab.results.table import load_table

MIB = 2**20


@dataclass
class Importer:
    folder: Path

    @property
    def results(self):
        return self.folder / "results"

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def outcome(self, content, name="file", replace=False, **choices):
        path = content if isinstance(content, Path) else self.write(name, content)
        [outcome] = import_files([path], self.results, Choices(**choices), replace).outcomes
        return outcome

    def rows(self, content, name="file", **choices):
        """All rows of the results folder, after an import that had no fault."""
        assert self.outcome(content, name, **choices).reason is None
        return self.table()

    def table(self):
        table, problems = load_table(self.results)
        assert not problems
        return table


def ior_text(
    results=(("write", 200.0), ("read", 400.0)),
    *,
    flags="-e",
    began="Mon Mar  2 10:00:00 2026",
    file="/scratch/lab/file",
    version="4.0.0",
    host="n1",
    facts="",
):
    """4 tasks with 64 MiB each. A result is an operation and its MiB/s, or a line of text."""
    lines, operations = [], []
    for result in results:
        if isinstance(result, str):
            lines.append(result)
            continue
        operation, rate, *seconds = result
        seconds = seconds[0] if seconds else 256 / rate
        cells = [operation, f"{rate:.2f}", 1, 0.1, 65536, "1024.00", 0.1, 0.1, 0.1, f"{seconds:.2f}"]
        lines.append("".join(f"{cell:<10}" for cell in [*cells, operations.count(operation)]))
        operations.append(operation)
    table = "\n".join(lines)
    return f"""IOR-{version}: MPI Coordinated Test of Parallel I/O
Began               : {began}
Command line        : /opt/ior-{version}/ior -t 1m -b 64m {flags} -o {file}
Machine             : Linux {host}
TestID              : 0
StartTime           : {began}

Options:
api                 : POSIX
test filename       : {file}
access              : {"file-per-process" if "-F" in flags else "single-shared-file"}
type                : independent
segments            : 1
nodes               : 2
tasks               : 4
clients per node    : 2
xfersize            : 1 MiB
blocksize           : 64 MiB
{facts}
Results:

access    bw(MiB/s)  IOPS  Latency(s)  block(KiB) xfer(KiB)  open(s)  wr/rd(s)  close(s)  total(s)  iter
------    ---------  ----  ----------  ---------- ---------  -------  --------  --------  --------  ----
{table}
"""


def build_nightly_csv(rates, header="", get_cells=lambda day: ""):
    """One line a day from 2026-01-01, with its rate in MiB/s. `header` and `get_cells` add columns, with a comma."""
    lines = [f"{date(2026, 1, 1) + timedelta(day)},{rate}{get_cells(day)}\n" for day, rate in enumerate(rates)]
    return f"date,Bandwidth (MiB/s){header}\n" + "".join(lines)


def get_first_lines(content, row_count):
    return "".join(content.splitlines(keepends=True)[: row_count + 1])


def build_reframe_report(day, value=12.5, job_id=None):
    """In the layout before ReFrame 4.7, which has only the session's start."""
    case = {"name": "Io_1", "display_name": "Io %n=1", "system": "alps:gpu", "environment": "gnu"}
    case |= {"jobid": str(job_id or day), "perfvars": [{"name": "write", "value": value, "unit": "GB/s"}]}
    session = {"time_start": f"2022-01-{day:02}T10:00:00+0100", "version": "3.11.0"}
    return json.dumps({"session_info": session, "runs": [{"testcases": [case]}]})


def build_reframe_perflog(day, value=12.5, job_id=None):
    start = f"2022-01-{day:02}T10:42:07|reframe 3.11.0|Io_1 on alps:gpu using gnu|jobid={job_id or day}"
    return f"{start}|write={value}|ref=0 (l=null, u=null)|GB/s\n"
