"""The right to work on a run. Everything that the holder starts stops by itself once the lease is gone."""

import os
import secrets
import socket
import tempfile
from pathlib import Path
from typing import Self

from pydantic import ValidationError

from ckptlab.documents import Model
from ckptlab.storage import replacing

# In the environment of every process that a lease's holder starts.
MARKER = "CKPTLAB_LEASE"
FILE_NAME = "lease.json"


def _process_space() -> str:
    """The same for two processes exactly when each can see the other's id."""
    boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    return f"{boot} {Path('/proc/self/ns/pid').readlink()}"


def _start_tick(pid: int) -> int | None:
    """Tells a process from a later one with its id. None if it has ended."""
    try:
        state, *fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except FileNotFoundError, ProcessLookupError:
        return None
    return None if state == "Z" else int(fields[18])


class Lease(Model):
    token: str
    host: str
    process_space: str
    pid: int
    start_tick: int | None
    # The scheduler that holds its jobs, or "local" if it submits none.
    scheduler: str
    temporary_folder: Path
    # Filled in once a run has been chosen.
    work: Path | None = None
    scratch_folders: tuple[Path, ...] = ()
    local_folder: Path | None = None

    @classmethod
    def for_this_process(cls, scheduler: str) -> Self:
        token = secrets.token_hex(8)
        return cls(
            token=token,
            host=socket.gethostname(),
            process_space=_process_space(),
            pid=os.getpid(),
            start_tick=_start_tick(os.getpid()),
            scheduler=scheduler,
            temporary_folder=Path(tempfile.gettempdir()) / f"ckptlab-{token}",
        )

    @classmethod
    def read(cls, path: Path) -> Self | None:
        try:
            return cls.model_validate_json(path.read_bytes())
        except FileNotFoundError, ValidationError:
            return None

    def write(self, path: Path) -> None:
        with replacing(path) as temporary:
            temporary.write_text(self.model_dump_json())

    @property
    def job_name(self) -> str:
        return f"ckptlab-{self.token}"

    def holder_is_alive(self) -> bool | None:
        """None when the holder is on another machine."""
        if self.process_space != _process_space():
            return None
        return _start_tick(self.pid) == self.start_tick

    def is_granted(self) -> bool:
        current = self.work and self.read(self.work / FILE_NAME)
        return isinstance(current, Lease) and current.token == self.token

    def is_in_force(self) -> bool:
        return self.is_granted() and self.holder_is_alive() is not False
