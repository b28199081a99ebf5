"""What a reader is given: one file's content, and what the user said about the files."""

import gzip
import os
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, tzinfo
from functools import cached_property
from pathlib import Path

from ckptlab.errors import UserError
from ckptlab.units import MIB, format_bytes

LARGEST_FILE = 256 * MIB
MOST_ROWS = 2_000_000
_GZIP = b"\x1f\x8b"


@dataclass(frozen=True)
class Choices:
    site: str | None = None
    scratch: str | None = None
    zone: tzinfo = UTC
    # For files that state no time: a time, or "modified" for the file's own.
    time: str | None = None
    # From one of our columns to a CSV's column, as NAME or NAME:UNIT.
    columns: Mapping[str, str] = field(default_factory=dict)
    keys: Sequence[str] = ()
    details: Sequence[str] = ()
    decimal: str | None = None
    day_first: bool | None = None

    def in_utc(self, time: datetime) -> datetime:
        return (time if time.tzinfo else time.replace(tzinfo=self.zone)).astimezone(UTC)


@dataclass
class Source:
    path: Path
    content: bytes
    choices: Choices
    # What the user should know of how the file was read.
    notes: list[str] = field(default_factory=list)
    # Parts that could not be read. The rest of the file still goes in.
    faults: list[str] = field(default_factory=list)
    # The roles that --key and --detail assign to this file's columns.
    roles: dict[str, str] = field(default_factory=dict)
    # The rows' time is the file's modification time, which changes when the file is copied or appended to.
    uses_modification_time: bool = False

    @property
    def name(self) -> str:
        return printable(self.path.name)

    @cached_property
    def text(self) -> str:
        return self.content.decode("utf-8-sig", errors="replace")


def printable(name: str | Path) -> str:
    return os.fsencode(name).decode(errors="replace")


def files_in(paths: Sequence[Path], results: Path) -> Iterator[Path]:
    """A folder stands for all files below it, apart from hidden ones and the results folder."""
    for path in paths:
        if not path.is_dir():
            yield path
            continue
        unreadable: list[OSError] = []
        for folder, folders, names in os.walk(path, onerror=unreadable.append):
            visible = (name for name in folders if not name.startswith("."))
            folders[:] = sorted(name for name in visible if Path(folder, name).resolve() != results.resolve())
            files = (Path(folder, name) for name in sorted(names) if not name.startswith("."))
            # Opening a pipe that happens to lie in a folder would wait for ever.
            yield from (file for file in files if not file.is_fifo())
        # Opening these fails again, which names them in the report.
        yield from (Path(error.filename) for error in unreadable)


def read_content(path: Path) -> bytes:
    with path.open("rb") as file:
        require_size(os.fstat(file.fileno()).st_size)
        try:
            stream = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(_GZIP) else file
            content = stream.read(LARGEST_FILE + 1)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise UserError(f"The gzip file is damaged or cut short ({error}). Copy it again.") from None
    require_size(len(content))
    return content


def require_size(size: int) -> None:
    if size > LARGEST_FILE:
        raise UserError(
            f"It is larger, unpacked, than the limit of {format_bytes(LARGEST_FILE)} a file. "
            "Split it or, if it is an export, write that as Parquet."
        )


def require_row_count(count: int) -> None:
    if count > MOST_ROWS:
        raise UserError(f"It has more than the limit of {MOST_ROWS:,} rows a file. Split it.")
