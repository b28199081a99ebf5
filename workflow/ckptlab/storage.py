"""Files that are whole or absent: written under a temporary name, flushed, and renamed."""

import hashlib
import json
import os
import re
import secrets
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a temporary path, which becomes `path` if the block succeeds."""
    make_directory(path.parent)
    temporary = path.with_name(f".{path.name}.{secrets.token_hex(4)}.tmp")
    try:
        yield temporary
        _flush(temporary)
        temporary.replace(path)
        _flush(path.parent)
    except OSError as error:
        # A failed write() names no file, and the temporary name means nothing to the user.
        if error.errno and (error.filename is None or str(error.filename) == str(temporary)):
            raise OSError(error.errno, os.strerror(error.errno), str(path)) from error
        raise
    finally:
        with suppress(OSError):
            temporary.unlink()


def append_text(path: Path, text: str) -> None:
    """On return the text is on stable storage. An error names the file, which a failed write() does not."""
    try:
        with path.open("a") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error


def make_directory(path: Path) -> None:
    """Like `mkdir -p`, but a group that may write to a setgid directory may also write to its new subdirectories."""
    if path.is_dir():
        return
    make_directory(path.parent)
    path.mkdir(exist_ok=True)
    parent_mode, mode = path.parent.stat().st_mode, stat.S_IMODE(path.stat().st_mode)
    # A umask that hides the directory from the group is respected.
    if parent_mode & stat.S_ISGID and parent_mode & stat.S_IWGRP and mode & stat.S_IRGRP:
        # Another user may have created it concurrently.
        with suppress(PermissionError):
            path.chmod(mode | stat.S_IWGRP | (parent_mode & stat.S_ISVTX))


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def write_json(path: Path, content: Any) -> None:
    with replacing(path) as temporary:
        temporary.write_text(json.dumps(content))


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def canonical(content: Any) -> str:
    """JSON that is the same text whenever the content is the same."""
    return json.dumps(content, sort_keys=True, separators=(",", ":"), ensure_ascii=False)


def digest(content: Any) -> str:
    return hashlib.sha256(canonical(content).encode(errors="surrogateescape")).hexdigest()[:16]


def slug(text: str) -> str:
    """Text made safe for a file name."""
    return re.sub(r"[^A-Za-z0-9_]+", "-", text).strip("-")[:60] or "x"
