"""The hidden directory in which an import is written before it is renamed into the results directory."""

import contextlib
import os
import re
import secrets
import shutil
import socket
import time
from collections.abc import Iterator
from pathlib import Path

import psutil

from ckptlab.storage import digest, make_directory

# Writing takes seconds, so an older directory was abandoned, also if its process ran on another host.
_TIMEOUT_SECONDS = 24 * 3600
# Earlier versions named it with tempfile's eight characters only.
_NAME = re.compile(r"\.import-(?:(?P<host>[0-9a-f]{16})-(?P<pid>\d{1,9})-)?[a-z0-9_]{8}")


@contextlib.contextmanager
def create_staging_directory(results: Path) -> Iterator[Path]:
    directory = _generate_path(results)
    make_directory(results)
    directory.mkdir()
    try:
        yield directory
    finally:
        shutil.rmtree(directory, ignore_errors=True)


def remove_abandoned_staging_directories(results: Path) -> None:
    for directory in results.glob(".import-*"):
        # Another user's directory may be protected, and another import may remove it first.
        with contextlib.suppress(OSError):
            if _is_abandoned(directory):
                # If its owner does resume, the rename makes it fail instead of publishing a partly deleted import.
                shutil.rmtree(directory.rename(_generate_path(results)))


def _is_abandoned(directory: Path) -> bool:
    match = _NAME.fullmatch(directory.name)
    if not match or directory.is_symlink() or not directory.is_dir():
        return False
    if match["host"] == _get_host_id() and not psutil.pid_exists(int(match["pid"])):
        return True
    return time.time() - directory.stat().st_mtime > _TIMEOUT_SECONDS


def _generate_path(results: Path) -> Path:
    return results / f".import-{_get_host_id()}-{os.getpid()}-{secrets.token_hex(4)}"


def _get_host_id() -> str:
    return digest(socket.gethostname())
