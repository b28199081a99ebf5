"""Rows that a later import has replaced. Stored files never change, so readers leave these rows out.

An import that replaces rows lists their ids in its own directory: copying the directory carries the replacement along,
and deleting it restores the earlier rows. Imports are ordered by a logical clock, `revision`, and not by wall time.
"""

import os
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow as pa

from ckptlab.errors import UserError
from ckptlab.results.run_folder import REPLACEMENTS_FILE, read_versioned, write_versioned

# The revision, and the import's original name, which orders imports that were made in separate results directories.
type Version = tuple[int, str]

_BASE_VERSION = (0, "")


@dataclass
class Replacements:
    directory_versions: dict[Path, Version] = field(default_factory=dict)
    # For each replaced id, the lowest version whose row with that id is still current.
    min_versions: dict[str, Version] = field(default_factory=dict)
    errors: list[str] = field(default_factory=list)

    def get_next_revision(self) -> int:
        return max(self.directory_versions.values(), default=_BASE_VERSION)[0] + 1

    def drop_replaced_rows(self, table: pa.Table, directory: Path) -> pa.Table:
        version = self.directory_versions.get(directory, _BASE_VERSION)
        is_current = [self.min_versions.get(row_id, version) <= version for row_id in table["id"].to_pylist()]
        return table if all(is_current) else table.filter(is_current)


def load_replacements(results_directories: Iterable[Path]) -> Replacements:
    replacements = Replacements()
    for results in filter(Path.is_dir, results_directories):
        # Plain strings, because creating thousands of Paths takes longer than the system calls.
        for name in os.listdir(results):  # noqa: PTH208
            if not name.startswith(".") and os.access(f"{results}/{name}/{REPLACEMENTS_FILE}", os.F_OK):
                _read_replacements(results / name, replacements)
    return replacements


def _read_replacements(directory: Path, replacements: Replacements) -> None:
    path = directory / REPLACEMENTS_FILE
    try:
        content = read_versioned(path)
        version = (int(content["revision"]), str(content["import"]))
        min_versions = replacements.min_versions
        min_versions |= {row_id: max(version, min_versions.get(row_id, version)) for row_id in content["ids"]}
        replacements.directory_versions[directory] = version
    except (UserError, OSError, KeyError, TypeError, ValueError) as error:
        replacements.errors.append(f"Cannot read {path}, so the rows that it replaces are loaded too: {error}")


def write_replacements(directory: Path, revision: int, row_ids: Collection[str]) -> None:
    content = {"revision": revision, "import": directory.name, "ids": sorted(row_ids)}
    write_versioned(directory / REPLACEMENTS_FILE, content)
