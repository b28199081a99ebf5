"""One run's folder. Every file in it is written once, apart from logs/ and work/."""

import filecmp
import json
import math
import os
import re
import secrets
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple, Self

from pydantic_core import from_json

from ckptlab.errors import UserError
from ckptlab.results.run_description import validate_description
from ckptlab.site.redaction import find_secrets
from ckptlab.storage import digest, make_directory, read_json, slug, write_json

FORMAT = 1
_TABLE = "measurements.parquet"
_DESCRIPTION = "run.json"
_IDENTITY_PREFIX_BYTES = 256
# A measured run's name ends in six digits, even if its study is called "import".
_IMPORT_NAME = re.compile(r"\d{8}-\d{6}-import-[0-9a-f]{10}")
_NON_RUN_DIRECTORIES = ("acceptances", "simulations", "submissions")
REPLACEMENTS_FILE = "replacements.json"


def write_versioned(path: Path, content: dict[str, Any]) -> None:
    write_json(path, {"format": FORMAT} | content)


def read_versioned(path: Path) -> dict[str, Any]:
    try:
        content: dict[str, Any] = read_json(path)
        version = content["format"]
    except KeyError, TypeError:
        raise UserError(f"{path} is damaged, or is not a file of ckptlab: it has no key 'format'.") from None
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path} is damaged: {error}") from None
    require_known_format(version, path)
    return content


def require_known_format(version: object, path: Path) -> None:
    if version != FORMAT:
        raise UserError(f"{path} has format {version}, and this ckptlab reads format {FORMAT}. Upgrade it.")


def list_files(directory: Path, pattern: str) -> list[Path]:
    """Unlike Path.glob, raises OSError for a directory that exists and cannot be read."""
    try:
        return sorted(path for path in directory.iterdir() if path.match(pattern))
    except FileNotFoundError, NotADirectoryError:
        return []


def format_read_error(error: OSError | UserError) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"Cannot read {os.fsdecode(error.filename)}: {error.strerror}."
    return str(error)


class RunIdentity(NamedTuple):
    """What run.json says about a directory, whatever the directory is called."""

    # Equal for a directory and its copies. None if run.json is missing or invalid.
    key: str | None = None
    # The value of the column `run` in a measured run's rows.
    run_name: str | None = None
    is_import: bool = False


@lru_cache(maxsize=2**15)
def _read_identity(description_file: str, stamp: str | None) -> RunIdentity:
    """`stamp` invalidates the cache, which spares the portal from reading every run.json at every click."""
    try:
        with open(description_file, "rb") as file:  # noqa: PTH123
            # ckptlab writes `run` near the start, and parsing thousands of whole plans would slow every command.
            prefix = file.read(_IDENTITY_PREFIX_BYTES)
            description = from_json(prefix, allow_partial=True)
            if isinstance(description, dict) and "run" not in description:
                description = json.loads(prefix + file.read())
    except ValueError, RecursionError, FileNotFoundError:
        return RunIdentity()
    if not isinstance(description, dict) or "format" not in description:
        return RunIdentity()
    # The name becomes part of scratch paths when a run is resumed.
    if isinstance(name := description.get("run"), str) and re.fullmatch(r"\w[\w.-]{0,199}", name):
        return RunIdentity(name, name)
    return RunIdentity(digest(description), is_import=True) if "imported" in description else RunIdentity()


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @classmethod
    def named_anew(cls, results: Path, study: str) -> Self:
        """Names sort by time, and are unique even when results folders are merged."""
        make_directory(results)
        return cls(results / f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{slug(study)}-{secrets.token_hex(3)}")

    @cached_property
    def identity(self) -> RunIdentity:
        description_file = f"{self.path}/{_DESCRIPTION}"
        try:
            return _read_identity(description_file, _get_stamp(description_file))
        except OSError:
            # description() reports the error to the callers that need the file.
            return RunIdentity()

    @property
    def name(self) -> str:
        """The run's name, which stays the same when its directory is renamed."""
        return self.identity.run_name or self.path.name

    @property
    def is_import(self) -> bool:
        return self.identity.is_import or bool(_IMPORT_NAME.fullmatch(self.name))

    @property
    def description_file(self) -> Path:
        return self.path / _DESCRIPTION

    @property
    def table_file(self) -> Path:
        return self.path / _TABLE

    def detail_file(self, detail: str) -> Path:
        return self.path / f"{detail}.parquet"

    @property
    def work(self) -> Path:
        return self.path / "work"

    @property
    def logs(self) -> Path:
        return self.path / "logs"

    def build_file(self, partition: str) -> Path:
        return self.path / "builds" / f"{partition}.json"

    def record_file(self, launch: str) -> Path:
        return self.path / "records" / f"{launch}.json"

    def record_files(self) -> list[Path]:
        return sorted(list_files(self.path / "records", "[0-9]*.json"), key=lambda path: (len(path.stem), path.stem))

    def description(self) -> dict[str, Any]:
        """Earlier releases stored the site's options in full, so pass it through `redact_site` before showing it."""
        return validate_description(read_versioned(self.description_file), self.description_file)

    def read_secrets(self) -> set[str]:
        """The site's secrets that an earlier release stored in run.json, and so may have stored in logs and rows."""
        try:
            description = validate_description(read_versioned(self.description_file), self.description_file)
        except UserError, OSError:
            return set()
        return find_secrets(description["plan"]["site"]) if "plan" in description else set()


class Notice(str):
    """A problem that leaves out no result, and so fails no check."""


def count_read_errors(problems: Iterable[str]) -> int:
    return len({problem for problem in problems if not isinstance(problem, Notice)})


class RunListing(NamedTuple):
    # One directory for each run or import, oldest first, with a text that changes whenever its rows do.
    stamps: dict[RunFolder, str]
    # A message for each directory that was left out and is not a mere copy.
    problems: list[str]


def scan_results(results: Path) -> RunListing:
    try:
        with os.scandir(results) as entries:
            names = sorted(entry.name for entry in entries if entry.is_symlink() or entry.is_dir())
    except FileNotFoundError, NotADirectoryError:
        return RunListing({}, [])
    stamps: dict[RunFolder, str] = {}
    problems: list[str] = []
    copies: dict[str, list[RunFolder]] = {}
    for name in names:
        run = RunFolder(results / name)
        try:
            stamp = _get_run_stamp(run)
        except OSError as error:
            path = run.path if error.filename == str(run.table_file) else error.filename
            message = f"Cannot read {path}: {error.strerror}."
            # Hidden directories belong to the file system or to an import in progress.
            if name not in _NON_RUN_DIRECTORIES and not name.startswith("."):
                problems.append(Notice(message) if name == "lost+found" else message)
            continue
        if stamp:
            stamps[run] = stamp
            copies.setdefault(run.identity.key or f"/{name}", []).append(run)
    runs = [group[0] if len(group) == 1 else _select_copy(group, problems) for group in copies.values()]
    # An import that replaces rows changes the rows of other directories.
    replacement_stamps = [_get_stamp(f"{run.path}/{REPLACEMENTS_FILE}") for run in runs if run.is_import]
    suffix = f"-{digest(list(filter(None, replacement_stamps)))}" if any(replacement_stamps) else ""
    return RunListing({run: stamps[run] + suffix for run in sorted(runs, key=lambda run: run.name)}, problems)


def run_folders(results: Path) -> list[RunFolder]:
    """Oldest first."""
    return list(scan_results(results).stamps)


def folder_stamps(results: Path) -> dict[str, str]:
    """The stamps of `scan_results`, by directory name."""
    return {run.path.name: stamp for run, stamp in scan_results(results).stamps.items()}


def _select_copy(copies: list[RunFolder], problems: list[str]) -> RunFolder:
    """The most complete copy, and among equals the one with the original name."""

    def rank_copy(run: RunFolder) -> tuple[float, bool]:
        has_original_name = run.path.name == run.identity.run_name or bool(_IMPORT_NAME.fullmatch(run.path.name))
        return math.inf if run.table_file.exists() else len(run.record_files()), has_original_name

    selected, *others = sorted(copies, key=rank_copy, reverse=True)
    for run in others:
        try:
            if run.table_file.exists() and not filecmp.cmp(run.table_file, selected.table_file):
                problems.append(
                    f"{run.path} is left out: it holds the same run as {selected.path}, but {_TABLE} differs. "
                    "Move one of them out of the results directory."
                )
        except OSError as error:
            problems.append(format_read_error(error))
    return selected


def _get_run_stamp(run: RunFolder) -> str | None:
    """None for a directory that holds no run."""
    # The portal asks at every click, and making thousands of Paths takes longer than asking the file system.
    if table_stamp := _get_stamp(f"{run.path}/{_TABLE}"):
        return table_stamp
    if _get_stamp(run.description_file):
        return digest([_get_stamp(path) for path in run.record_files()])
    # Raises for a symbolic link whose target is gone or not mounted.
    run.path.stat()
    return None


def _get_stamp(path: str | Path) -> str | None:
    """Unlike the time of modification, ctime cannot be set back."""
    try:
        status = os.stat(path)  # noqa: PTH116
    except FileNotFoundError, NotADirectoryError:
        return None
    return f"{status.st_size}-{status.st_mtime_ns}-{status.st_ctime_ns}"
