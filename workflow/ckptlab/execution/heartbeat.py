"""How a lease's holder shows other hosts that it is alive: it keeps touching the lease's files."""

import contextlib
import os
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from ckptlab.execution.lease import Lease

HEARTBEAT_INTERVAL_SECONDS = 5
# A holder on another host is dead once its file has not changed for this long, by the observer's clock.
HEARTBEAT_TIMEOUT_SECONDS = 30
POLL_SECONDS = 0.25


@contextlib.contextmanager
def send_heartbeats(path: Path) -> Iterator[None]:
    stopped = threading.Event()

    def touch_until_stopped() -> None:
        while not stopped.wait(HEARTBEAT_INTERVAL_SECONDS):
            with contextlib.suppress(OSError):
                os.utime(path)

    threading.Thread(target=touch_until_stopped, daemon=True).start()
    try:
        yield
    finally:
        stopped.set()


def wait_until_released(path: Path, on_wait: Callable[[Lease, bool], None]) -> None:
    """Returns once the lease in `path` is gone or its holder is dead.

    `on_wait` is called at each poll with the lease, and with whether its holder is known to be alive.
    """
    heartbeat, heartbeat_time, has_heard = _get_last_heartbeat(path), time.monotonic(), False
    while (holder := Lease.read(path)) and (is_alive := holder.holder_is_alive()) is not False:
        if (latest := _get_last_heartbeat(path)) != heartbeat:
            heartbeat, heartbeat_time, has_heard = latest, time.monotonic(), latest is not None
        if is_alive is None and time.monotonic() - heartbeat_time > HEARTBEAT_TIMEOUT_SECONDS:
            return
        on_wait(holder, is_alive or has_heard)
        time.sleep(POLL_SECONDS)


def _get_last_heartbeat(path: Path) -> int | None:
    # Opening makes a network file system ask its server; a bare stat may answer from a cache.
    with contextlib.suppress(FileNotFoundError), path.open("rb") as file:
        return os.fstat(file.fileno()).st_mtime_ns
    return None
