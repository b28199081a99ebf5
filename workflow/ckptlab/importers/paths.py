"""Tells the lasting part of a path from what changes with every run."""

import re

# A date or a job's number, a counter, or the random ending that mktemp gives.
_PER_RUN = re.compile(
    r"\d{4}|^\d+$|(?i:(?:run|job|test|iter|rep|try)[-_.]?\d)|^tmp\w{6,}$|\.(?=[a-z]*[A-Z\d])[A-Za-z\d]{6,}$"
)


def lasting_folder(folder: str) -> str | None:
    """An absolute folder, up to its first part that names a single run."""
    if not folder.startswith("/"):
        return None
    first, *rest = [part for part in folder.split("/") if part] or [""]
    count = next((number for number, part in enumerate(rest) if _PER_RUN.search(part)), len(rest))
    return "/".join(["", first, *rest[:count]])


def lasting_name(path: str) -> str:
    """A file's name, with # for each date or job's number."""
    return re.sub(r"(?:\d{5,}|\d{4}[-_.]\d\d[-_.]\d\d)(?:[-_.:T]\d+)*", "#", path.rpartition("/")[2])
