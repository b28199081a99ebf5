"""Which file an imported row was read from, and how. An import's run.json records this under `sources`."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ckptlab.errors import UserError
from ckptlab.importers.sheets.roles import DETAIL, KEY
from ckptlab.importers.sheets.sheet import plain_name
from ckptlab.importers.source import printable
from ckptlab.results.run_folder import RunFolder


@dataclass(frozen=True, eq=False)
class Provenance:
    # Absolute. A row stores only the file's name, which several files of one import can share.
    paths: frozenset[str] = frozenset()
    format: str | None = None
    # From --key and --detail.
    roles: Mapping[str, str] = field(default_factory=dict)
    created: str = ""
    # The directory that stores the row; None for a file that is being imported.
    directory: Path | None = None


def resolve_path(path: str | Path) -> str:
    return printable(Path(path).resolve())


def describe_sources(sources: Iterable[tuple[str, Provenance]], roles: Mapping[str, str]) -> list[dict[str, Any]]:
    return [
        {"source": name, "path": path, "format": provenance.format, "roles": {**provenance.roles, **roles}}
        for name, provenance in sources
        for path in sorted(provenance.paths)
    ]


def load_provenances(directory: RunFolder) -> Mapping[str | None, Provenance]:
    """By the rows' `source`."""
    unknown = Provenance(directory=directory.path)
    provenances: dict[str | None, Provenance] = defaultdict(lambda: unknown)
    try:
        description = directory.description()["imported"]
        for source in description["sources"] if "sources" in description else _derive_sources(description):
            paths = provenances[source["source"]].paths | {source["path"]}
            provenances[source["source"]] = Provenance(
                paths, source["format"], dict(source["roles"]), str(description["created"]), directory.path
            )
    except UserError, OSError, KeyError, TypeError, ValueError:
        # A measured run, or an import without a readable run.json. Its rows are still matched by their content.
        pass
    return provenances


def _derive_sources(description: Mapping[str, Any]) -> list[dict[str, Any]]:
    """For an import from before `sources`, which recorded paths as they were typed."""
    roles = {plain_name(name): KEY for name in description["choices"]["keys"]}
    roles |= {plain_name(name): DETAIL for name in description["choices"]["details"]}
    return [
        {
            "source": Path(file["file"]).name,
            "path": resolve_path(file["file"]),
            "format": file["format"],
            "roles": roles,
        }
        for file in description["files"]
    ]
