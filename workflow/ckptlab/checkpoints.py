"""Checks kept checkpoints against the checksums that the kernel stored with them."""

import contextlib
import fnmatch
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import xxhash

from ckptlab.errors import UserError
from ckptlab.storage import canonical, read_json
from ckptlab.units import MIB

MANIFEST = "checksums.json"
MANIFEST_FORMAT = 1


class Finding(NamedTuple):
    checkpoint: str
    status: str
    file: str | None = None
    mu: int | None = None
    block: int | None = None
    reason: str | None = None


def find_checkpoints(path: Path) -> list[Path]:
    """The checkpoint folder that is `path` or holds it, or else all those below it."""
    if not path.exists():
        raise UserError(f"{path} does not exist. The column `path` of `ckptlab export` names kept checkpoints.")
    if path.is_file():
        return [path.parent]
    errors: list[OSError] = []
    folders = [
        directory
        for directory, _, names in path.walk(on_error=errors.append)
        if MANIFEST in names or fnmatch.filter(names, "f_mu*.h5")
    ]
    # A directory that cannot be listed may hold a checkpoint, and `verify` reports it as unreadable.
    folders = sorted(
        [*folders, *(Path(error.filename) for error in errors if not error.filename.endswith("lost+found"))]
    )
    if not folders:
        raise UserError(f"{path} holds no checkpoint. Run a study with keep_checkpoints: true to keep some.")
    return folders


def verify(folder: Path) -> list[Finding]:
    """A file that cannot be read is `unreadable`, which says nothing about its content."""
    damaged = Finding(str(folder), "damaged", MANIFEST)
    try:
        manifest = read_json(folder / MANIFEST)
        stated = manifest.pop("xxh3")
    except FileNotFoundError:
        return [damaged._replace(reason="missing: the checkpoint was never finished")]
    except OSError as error:
        return [damaged._replace(status="unreadable", reason=error.strerror)]
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        return [damaged._replace(reason=f"not a manifest: {error}")]
    if xxhash.xxh3_64_hexdigest(canonical(manifest).encode(errors="replace")) != stated:
        return [damaged._replace(reason="the file fails its checksum")]
    if manifest["format"] != MANIFEST_FORMAT:
        raise UserError(f"{folder / MANIFEST} has format {manifest['format']}. Upgrade ckptlab to check it.")
    blocks = defaultdict(list)
    for block in manifest["blocks"]:
        blocks[block.get("file")].append(block)
    findings: list[Finding] = []
    for file in manifest["files"]:
        try:
            findings += _check_file(folder, file, blocks[file["name"]])
        except FileNotFoundError:
            findings.append(Finding(str(folder), "damaged", file["name"], reason="the file is missing"))
        except OSError as error:
            findings.append(Finding(str(folder), "unreadable", file["name"], reason=error.strerror))
    return findings or list(_check_subfile_names(folder, manifest)) or [Finding(str(folder), "ok")]


def _check_subfile_names(folder: Path, manifest: dict[str, Any]) -> Iterator[Finding]:
    """HDF5's subfiling driver finds the subfiles by the inode number of their stub, which a copy changes."""
    for file in manifest["files"]:
        match = re.fullmatch(r"(.+)\.subfile_(\d+)\.config", file["name"])
        if match and (inode := (folder / match[1]).stat().st_ino) != int(match[2]):
            reason = (
                f"its data is intact, but HDF5 cannot open a copy: the subfiles are named for inode {match[2]}, and "
                f"this file has inode {inode}. Join them with h5fuse, or rename them"
            )
            yield Finding(str(folder), "unreadable", match[1], reason=reason)


def _check_file(folder: Path, file: dict[str, Any], blocks: list[dict[str, Any]]) -> Iterator[Finding]:
    path = folder / file["name"]
    damaged = Finding(str(folder), "damaged", file["name"])
    if (size := path.stat().st_size) != file["bytes"]:
        yield damaged._replace(reason=f"the file has {size} bytes, not {file['bytes']}")
        return
    start, end = file["skipped"]
    holds = _file_checksum(path, [(0, start), (end, size)]) == file["xxh3"]
    if start < end and not holds:
        yield damaged._replace(reason="the file fails its checksum in its metadata")
    elif start < end or not holds:
        # The blocks are checked because the file's checksum leaves them out, or to locate the damage.
        checksums = _block_checksums(path, blocks)
        wrong = [block for block, found in zip(blocks, checksums, strict=False) if found != block["xxh3"]]
        for block in wrong:
            yield damaged._replace(mu=block["mu"], block=block["block"], reason="the block fails its checksum")
        if not wrong and not holds:
            where = " in its metadata or padding" if blocks else ""
            yield damaged._replace(reason=f"the file fails its checksum{where}")
        elif len(checksums) < len(blocks):
            status = "unreadable" if holds else "damaged"
            yield damaged._replace(status=status, reason="HDF5 cannot read the file's blocks")


def _file_checksum(path: Path, ranges: list[tuple[int, int]]) -> str:
    checksum = xxhash.xxh3_64()
    with path.open("rb") as file:
        for start, end in ranges:
            file.seek(start)
            for position in range(start, end, MIB):
                checksum.update(file.read(min(MIB, end - position)))
    return checksum.hexdigest()


def _block_checksums(path: Path, blocks: list[dict[str, Any]]) -> list[str]:
    """As many as HDF5 can still read."""
    import h5py  # Slow to import, and every launch imports this module.

    checksums = []
    unreadable = (OSError, KeyError, ValueError, RuntimeError, TypeError, IndexError)
    with contextlib.suppress(*unreadable), h5py.File(path, "r", locking=False) as file:
        for block in blocks:
            checksums.append(_block_checksum(file[block["dataset"]], block))
    return checksums


def _block_checksum(dataset: Any, block: dict[str, Any]) -> str:
    layer = () if block["layer"] is None else (block["layer"],)
    planes, *rest = (slice(start, start + n) for start, n in zip(block["start"], block["extent"], strict=True))
    whole, pending, size = xxhash.xxh3_64(), bytearray(), block["segment_size"]
    for plane in range(planes.start, planes.stop):
        pending += dataset[(*layer, plane, *rest)].tobytes()
        while len(pending) >= size or (pending and plane == planes.stop - 1):
            whole.update(xxhash.xxh3_64_intdigest(pending[:size]).to_bytes(8, "little"))
            del pending[:size]
    return whole.hexdigest()
