"""Facts about the file system that holds a folder, which need not exist yet."""

import os
import socket
from pathlib import Path
from typing import NamedTuple

import psutil

from ckptlab.errors import UserError
from ckptlab.site.storage_classes import get_storage_class

UNLIMITED = 2**62


class FileSystem(NamedTuple):
    type: str
    device: str
    mount_point: str

    @property
    def is_shared(self) -> bool:
        return get_storage_class(self.type) == "shared"


class Space(NamedTuple):
    bytes: int
    files: int


def _nearest_existing(folder: Path) -> Path:
    folder = folder.resolve()
    existing = next(path for path in (folder, *folder.parents) if path.exists())
    if not existing.is_dir():
        raise UserError(f"{existing} is a file, so {folder} cannot be a folder.")
    return existing


def mounted() -> list[FileSystem]:
    return [FileSystem(each.fstype, each.device, each.mountpoint) for each in psutil.disk_partitions(all=True)]


def file_system_of(folder: Path) -> FileSystem:
    path = _nearest_existing(folder)
    # Of two mounts on one point, the later one is on top.
    holding = [each for each in reversed(mounted()) if path.is_relative_to(each.mount_point)]
    return max(holding, key=lambda each: len(each.mount_point), default=FileSystem("unknown", "", "/"))


def identity_of(folder: Path) -> str:
    """The same text for any two folders that share storage, from any login node."""
    system = file_system_of(folder)
    # Waiting for a run on other storage costs time, and not waiting costs a wrong number.
    if get_storage_class(system.type) in ("shared", "unknown"):
        # Hosts may name the same servers differently, or in another order, before the last colon.
        return f"{system.type} {system.device.rpartition(':')[2]}"
    return f"{socket.gethostname()} {_nearest_existing(folder).stat().st_dev}"


def get_block_size(directory: Path) -> int:
    """The size of transfer that the file system says it prefers."""
    return os.statvfs(_nearest_existing(directory)).f_bsize


def free_space(folder: Path) -> Space:
    status = os.statvfs(_nearest_existing(folder))
    # A file system with no fixed size or number of inodes reports a total of 0 or, as CephFS does, -1 free.
    return Space(
        bytes=status.f_bavail * status.f_frsize if status.f_blocks and status.f_bavail >= 0 else UNLIMITED,
        files=min(status.f_favail, UNLIMITED) if status.f_files and status.f_favail >= 0 else UNLIMITED,
    )
