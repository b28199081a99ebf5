"""The output of `sacct --parsable2`. It quotes nothing, so a job's name can hold the separator or a line break."""

import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from itertools import chain, groupby, pairwise

from ckptlab.errors import UserError
from ckptlab.simulator.scenario import Job
from ckptlab.simulator.traces.node_sharing import Placement, compute_node_share, infer_node_cores
from ckptlab.simulator.traces.trace import Trace

# Without --duplicates sacct omits a requeued job's earlier runs, and without --noconvert it rounds large counts.
COMMAND = (
    "sacct --allusers --allocations --duplicates --noconvert --parsable2 --starttime=DATE "
    "--format=JobID,User,Start,Elapsed,NNodes,NCPUS,NodeList,Timelimit"
)
# What Open XDMoD's Slurm helper asks for. Its files have no header.
XDMOD = (
    "jobid,jobidraw,cluster,partition,qos,account,group,gid,user,uid,submit,eligible,start,end,elapsed,exitcode,"
    "state,nnodes,ncpus,reqcpus,reqmem,reqtres,alloctres,timelimit,nodelist,jobname"
)
_FREE_TEXT = {"jobname", "comment", "admincomment", "systemcomment", "constraints", "extra", "submitline", "workdir"}
_MOST_LINES = 30

_ID = r"\d+([_+.][^|]*)?"
_TIME = r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d)?|\d{9,10}|Unknown|None|"
_DURATION = r"(\d{1,5}-)?(\d{1,6}:)?\d\d?:\d\d"
_NODES = r"\d{1,9}((\.\d+)?[KM])?"
# The columns whose form shows where a name begins and ends.
_FORMS = {
    column: re.compile(form, re.IGNORECASE | re.ASCII)
    for columns, form in {
        "jobid jobidraw": _ID,
        "start end": _TIME,
        "elapsed": f"{_DURATION}|INVALID",
        "elapsedraw": r"\d{1,12}",
        "timelimit": f"{_DURATION}|UNLIMITED|Partition_Limit|INVALID|",
        "nnodes allocnodes": _NODES,
        "ncpus alloccpus": f"{_NODES}|",
        "user uid nodelist": ".*",
    }.items()
    for column in columns.split()
}
_NEEDED = {"Start": ["start"], "Elapsed or End": ["elapsed", "elapsedraw", "end"], "NNodes": ["nnodes", "allocnodes"]}

Record = dict[str, str]


class _Layout:
    def __init__(self, name: str, columns: Sequence[str], separator: str) -> None:
        self._names = [column.strip() for column in columns]
        columns = [column.lower() for column in self._names]
        if missing := [label for label, choices in _NEEDED.items() if not set(choices) & set(columns)]:
            raise UserError(f"{name}: has no column {', and no '.join(missing)}. Make it with `{COMMAND}`.")
        self.width, self.separator = len(columns), separator
        self.free = [place for place, column in enumerate(columns) if column in _FREE_TEXT]
        checked = [(place, column) for place, column in enumerate(columns) if column in _FORMS]
        # The columns between two of free text move to the right together.
        runs = groupby(checked, key=lambda each: sum(place < each[0] for place in self.free))
        self._runs = [(texts_before, list(run)) for texts_before, run in runs]

    def parse(self, text: str) -> Record | None:
        fields = text.split(self.separator)
        extra, shift, record = len(fields) - self.width, 0, Record()
        if extra < 0 or (extra and not self.free):
            return None
        for texts_before, run in self._runs:
            shifts = [0] if not texts_before else [extra] if texts_before == len(self.free) else range(shift, extra + 1)
            for shift in shifts:
                values = {column: fields[place + shift].strip() for place, column in run}
                if all(_FORMS[column].fullmatch(value) for column, value in values.items()):
                    record |= values
                    break
            else:
                return None
        return record

    def fault(self, line: str) -> str:
        if len(fields := line.split(self.separator)) == self.width:
            for name, value in zip(self._names, fields, strict=True):
                if (form := _FORMS.get(name.lower())) and not form.fullmatch(value.strip()):
                    return f"{name} is not as sacct writes it"
        return "not a whole row, or the rest of a name"

    def records(self, lines: Sequence[str], index: int) -> Iterator[tuple[int, Record | None]]:
        """Each record with its first line's number, and None for a line that belongs to no record."""
        while index < len(lines):
            record, end = self.parse(lines[index]), index + 1
            if record is None and self.free and lines[index].strip():
                record, end = self._joined(lines, index)
            if lines[index].strip():
                yield index + 1, record
            index = end

    def _joined(self, lines: Sequence[str], index: int) -> tuple[Record | None, int]:
        for last in range(index + 1, min(index + _MOST_LINES, len(lines))):
            # A damaged row must not swallow the one after it.
            both_rows = lines[index].count(self.separator) == lines[last].count(self.separator) == self.width - 1
            if both_rows or self.parse(lines[last]):
                break
            if record := self.parse("\n".join(lines[index : last + 1])):
                return record, last + 1
        return None, index + 1


def header_separator(line: str) -> str | None:
    """What separates the column names, if this is a header of sacct's."""
    match = re.match(r"\s*[a-z]+ *([^\w ]+)", line, re.IGNORECASE)
    names = {name.strip().lower() for name in line.split(match[1])} if match else set()
    return match[1] if match and names & _FORMS.keys() else None


def read_sacct(
    name: str, lines: Sequence[str], first: int, columns: str | None, cores_per_node: int | None = None
) -> Trace:
    """`first` is the index of the header, or of the first row if there is none."""
    if separator := header_separator(lines[first]):
        layout, first = _Layout(name, lines[first].split(separator), separator), first + 1
    else:
        layout = _Layout("--columns", (columns or XDMOD).split(","), "|")
    trace, seen, placements, users = Trace(name, epoch=0), set(), [], set()
    for (_, before), (number, record) in pairwise(chain([(0, Record())], layout.records(lines, first))):
        if record is None:
            trace.skip(number, layout.fault(lines[number - 1]))
            continue
        identity = record.get("jobid") or record.get("jobidraw") or str(number)
        if "." in identity:
            trace.skip(number, "a step of a job")
        # After a broken line, what looks like a job's number may be a piece of its name.
        elif (identity, record["start"]) in seen and before is not None:
            trace.skip(number, "a repeat")
        elif not record["start"][:1].isdigit():
            trace.skip(number, "never started")
        else:
            seen.add((identity, record["start"]))
            try:
                if trace.add(number, job := _job(record)):
                    cores = _parse_count(record.get("ncpus") or record.get("alloccpus") or "0")
                    placements.append(
                        Placement(max(1.0, cores / job.nodes) if cores else 0.0, record.get("nodelist", ""))
                    )
                    users.add(record.get("user") or record.get("uid"))
            except ValueError:
                trace.skip(number, "an impossible date")
    if trace.jobs:
        _assign_node_shares(trace, placements, cores_per_node)
        _count_users(trace, users)
    return trace


def _assign_node_shares(trace: Trace, placements: Sequence[Placement], cores_per_node: int | None) -> None:
    has_hosts = any(placement.node_list for placement in placements)
    max_job_cores = max(placement.cores_per_node for placement in placements)
    if cores_per_node and not max_job_cores:
        raise UserError(f"{trace.name}: --cores-per-node needs the column NCPUS. Make it with `{COMMAND}`.")
    if not (has_hosts or max_job_cores):
        trace.notes.append(f"It has neither NCPUS nor NodeList, so jobs count as whole nodes. Use `{COMMAND}`.")
        return
    if max_job_cores == 1 and not (has_hosts or cores_per_node):
        raise UserError(
            f"{trace.name}: every job has one core per node, and without NodeList the number of jobs that share a "
            f"node is unknown. Give --cores-per-node, or make the file with `{COMMAND}`."
        )
    # Without NCPUS, the jobs on a host share it equally.
    placements = [placement._replace(cores_per_node=placement.cores_per_node or 1.0) for placement in placements]
    if cores_per_node:
        node_cores = [float(cores_per_node)] * len(placements)
    else:
        node_cores = infer_node_cores(trace.jobs, placements)
        if max_job_cores:
            extent = " to ".join(dict.fromkeys(f"{pick(node_cores):.0f}" for pick in (min, max)))
            source = "what jobs held on each host concurrently" if has_hosts else "the most that a job held"
            trace.notes.append(f"Cores per node: {extent}, inferred from {source} (--cores-per-node).")
    trace.jobs = [
        job._replace(node_share=compute_node_share(placement.cores_per_node, cores))
        for job, placement, cores in zip(trace.jobs, placements, node_cores, strict=True)
    ]


def _count_users(trace: Trace, users: set[str | None]) -> None:
    trace.user_count = len(users - {None, ""}) or None
    if (trace.user_count or 1) == 1:
        finding = (
            "All its jobs are one user's" if trace.user_count else "It has no column User, so may be one user's jobs"
        )
        trace.notes.append(
            f"{finding}. Under Slurm's PrivateData=jobs, sacct --allusers lists only your own: have an "
            "administrator run it for the whole cluster."
        )


def _parse_count(text: str) -> int:
    text = text.upper()
    return round(float(text.rstrip("KM")) * {"K": 2**10, "M": 2**20}.get(text[-1], 1))


def _job(record: Record) -> Job:
    start = _time(record["start"])
    # Start and End are local times with no zone, so their difference is wrong where the clocks changed.
    seconds = float(record.get("elapsedraw", 0)) or _seconds(record.get("elapsed", ""))
    if seconds is None:
        seconds = _time(record["end"]) - start if record.get("end", "")[:1].isdigit() else 0
    nodes = _parse_count(record.get("nnodes") or record["allocnodes"])
    return Job(start, seconds, nodes, _seconds(record.get("timelimit", "")))


def _time(text: str) -> float:
    return float(text) if text.isdigit() else datetime.fromisoformat(text).replace(tzinfo=UTC).timestamp()


def _seconds(text: str) -> float | None:
    if ":" not in text:
        return None
    days, _, clock = text.rpartition("-")
    return 86400.0 * int(days or 0) + sum(int(part) * 60.0**power for power, part in enumerate(clock.split(":")[::-1]))
