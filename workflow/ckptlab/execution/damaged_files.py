"""The files of an unfinished run that a crash or a full disk has truncated."""

import secrets
from collections.abc import Callable
from pathlib import Path

from ckptlab.results.run_folder import RunFolder
from ckptlab.storage import read_json


def find_damaged_files(run: RunFolder) -> list[Path]:
    """Its records and builds that are not JSON objects. A file that cannot be read raises, and is not damaged."""
    return [path for path in (*run.record_files(), *run.path.glob("builds/[!.]*.json")) if _is_damaged(path)]


def set_aside_damaged_files(run: RunFolder, notify: Callable[[str], None]) -> None:
    """Renames them, so that their launches and builds are done again."""
    for path in find_damaged_files(run):
        renamed = path.rename(path.with_name(f"{path.name}.damaged-{secrets.token_hex(3)}"))
        notify(f"{path} is damaged. It is kept as {renamed.name}, and that work is done again.")


def _is_damaged(path: Path) -> bool:
    try:
        return not isinstance(read_json(path), dict)
    except ValueError:
        return True
