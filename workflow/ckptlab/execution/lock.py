"""One run at a time on a file system, for one user, without flock.

A lock is a folder of numbered files, and the highest number holds it. Taking it, whether it is free or
stale, is creating the next number, which only one process can do.
"""

import contextlib
import os
from collections.abc import Callable, Iterator
from pathlib import Path

from ckptlab.execution.heartbeat import send_heartbeats, wait_until_released
from ckptlab.execution.lease import Lease
from ckptlab.paths import cache_folder
from ckptlab.storage import digest


class Lock:
    def __init__(self, file_system: str) -> None:
        self._folder = cache_folder() / "locks" / digest(file_system)
        self._file: Path | None = None

    @contextlib.contextmanager
    def held(
        self, lease: Lease, on_wait: Callable[[Lease], None], clean_up_after: Callable[[Lease], None]
    ) -> Iterator[None]:
        self._folder.mkdir(parents=True, exist_ok=True)
        mine = self._file = self._acquire(lease, on_wait)
        with send_heartbeats(mine):
            # Earlier holders' files go only after their leftovers, in case we are killed meanwhile.
            for earlier in self._files():
                if int(earlier.name) < int(mine.name):
                    if dead := Lease.read(earlier):
                        clean_up_after(dead)
                    earlier.unlink(missing_ok=True)
            yield

    def update(self, lease: Lease) -> None:
        if self._file:
            lease.write(self._file)

    def release(self) -> None:
        """Says that nothing is left to clean up. A lock that is not released goes stale instead."""
        if self._file:
            self._file.write_bytes(b"")

    def _files(self) -> list[Path]:
        return sorted(self._folder.glob("[0-9]*"), key=lambda path: int(path.name))

    def _acquire(self, lease: Lease, on_wait: Callable[[Lease], None]) -> Path:
        while True:
            newest = self._files()[-1:]
            if newest:
                wait_until_released(newest[0], lambda holder, _: on_wait(holder))
            mine = self._folder / str(int(newest[0].name) + 1 if newest else 1)
            draft = self._folder / f"draft-{lease.token}"
            lease.write(draft)
            try:
                os.link(draft, mine)
            except FileExistsError:
                continue
            finally:
                draft.unlink()
            if self._files()[-1] == mine:
                return mine
            mine.unlink(missing_ok=True)
