"""Jobs as they ran, and a count of the rows that gave none."""

from dataclasses import dataclass, field

from ckptlab.simulator.scenario import Job
from ckptlab.units import counted

# Past these, a value is a fault in the file.
MOST_NODES = 10**7
LONGEST_JOB = 10 * 365.25 * 86400
LATEST_START = 1e10


@dataclass
class Trace:
    name: str
    jobs: list[Job] = field(default_factory=list)
    # For each reason, the lines that were left out.
    skipped: dict[str, list[int]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    # When its time 0 was, in seconds since 1970, if the file says.
    epoch: float | None = None
    # None if the file names no users.
    user_count: int | None = None

    def skip(self, line: int, reason: str) -> None:
        self.skipped.setdefault(reason, []).append(line)

    def add(self, line: int, job: Job) -> bool:
        """Returns whether the job is valid."""
        if not job.seconds > 0:
            self.skip(line, "no run time")
        elif job.nodes <= 0:
            self.skip(line, "no nodes")
        elif not (0 <= job.start < LATEST_START and 1e-3 < job.seconds < LONGEST_JOB and job.nodes <= MOST_NODES):
            self.skip(line, "an impossible start, run time or size")
        else:
            self.jobs.append(job if 1 <= (job.time_limit or 0) < LONGEST_JOB else job._replace(time_limit=None))
            return True
        return False

    @property
    def skipped_rows(self) -> int:
        return sum(map(len, self.skipped.values()))

    def left_out(self) -> str:
        reasons = (f"{reason} ({len(lines):,}, first on line {lines[0]})" for reason, lines in self.skipped.items())
        return f"Left out {counted(self.skipped_rows, 'row')}: {'; '.join(reasons)}." if self.skipped else ""
