"""Whether a file fits on the Lustre storage targets (OSTs) that its stripe count gives it."""

import re
from pathlib import Path

from ckptlab.site.commands import read_output
from ckptlab.units import KIB

_AVAILABLE_KIB = re.compile(r"^\S+\s+\d+\s+\d+\s+(\d+)\s.*\[OST:\d+\]", re.MULTILINE)


def get_max_file_bytes(directory: Path, stripe_count: int) -> int | None:
    """The size of the largest new file in `directory`, or None where `lfs df` does not tell.

    A file is spread evenly over its stripes, so the fullest of its targets limits it, however much space the
    whole file system has. A `stripe_count` of -1 is every target.
    """
    available = sorted(map(int, _AVAILABLE_KIB.findall(read_output("lfs", "df", str(directory)))), reverse=True)
    targets = available[:stripe_count] if stripe_count > 0 else available
    return len(targets) * targets[-1] * KIB if targets else None
