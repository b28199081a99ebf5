"""A launch's journal: one JSON object a line, from the kernel and from its supervisor."""

import contextlib
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ckptlab.storage import append_text

Entry = dict[str, Any]


@dataclass
class Journal:
    # The `started` entry of each start of the kernel.
    starts: list[Entry] = field(default_factory=list)
    # By trial: its `end` entry, with the number of the start that it belongs to as `start`.
    ended: dict[str, Entry] = field(default_factory=dict)
    # The last `phase` entry of the newest start, if its trial has not ended.
    in_flight: Entry | None = None
    # The `phase` entries of trials that were cut off from outside and begun again.
    interrupted: list[Entry] = field(default_factory=list)
    # Why the newest supervisor gave up, if it did.
    gave_up: str | None = None
    supervisors: int = 0
    # The newest supervisor left the remaining trials to a new job, because its own had too little time left.
    needs_new_job: bool = False
    # The newest start of the kernel has nothing left to do but MPI_Finalize.
    is_finalizing: bool = False
    warnings: list[str] = field(default_factory=list)
    # What the newest start of the kernel has reported of a time loop, by event.
    reports: dict[str, Entry] = field(default_factory=dict)

    def take(self, entry: Entry) -> None:
        match entry["event"]:
            case "supervising":
                self.supervisors += 1
                self.interrupted += [self.in_flight] if self.in_flight else []
                self.in_flight = self.gave_up = None
                self.needs_new_job = False
            case "started":
                self.starts.append(entry)
                self.reports = {}
                self.is_finalizing = False
            case "restarted" | "simulated" | "checked":
                self.reports[entry["event"]] = entry | {"start": len(self.starts) - 1}
            case "phase":
                self.in_flight = entry
            case "end":
                self.ended.setdefault(entry["trial"], entry | {"start": len(self.starts) - 1})
                self.in_flight = None
            case "gave_up":
                self.gave_up = entry["reason"]
            case "needs_new_job":
                self.needs_new_job = True
            case "finished":
                self.is_finalizing = True
            case "warning":
                self.warnings.append(entry["message"])


def read_journal(path: Path) -> Journal:
    journal = Journal()
    with contextlib.suppress(FileNotFoundError):
        for line in path.read_bytes().splitlines():
            # A line that a crash cut short says nothing.
            with contextlib.suppress(ValueError):
                journal.take(json.loads(line))
    return journal


def append(path: Path, entry: Entry) -> None:
    append_text(path, f"\n{json.dumps(entry)}\n")
