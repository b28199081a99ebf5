"""A run's name from a part of it."""

from collections.abc import Collection
from pathlib import Path

from ckptlab.errors import UserError
from ckptlab.results.run_folder import RunFolder


def resolve_directory_name(results: Path, argument: str) -> str:
    """The run's name if `argument` names a renamed or copied run directory, and otherwise `argument`."""
    return RunFolder(results / Path(argument).name).identity.run_name or argument


def full_name(part: str, names: Collection[str], scan_problems: Collection[str] = ()) -> str:
    """`scan_problems` may explain why a run is absent."""
    matches = [name for name in names if name == Path(part).name] or [name for name in names if part in name]
    if len(matches) > 1:
        raise UserError(f"'{part}' is part of {len(matches)} runs' names. `ckptlab runs` lists them.")
    if not matches:
        raise UserError("\n".join([*scan_problems, f"There is no run '{part}'. `ckptlab runs` lists them."]))
    return matches[0]
