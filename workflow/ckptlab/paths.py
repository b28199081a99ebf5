"""Where ckptlab's own files are."""

import os
from pathlib import Path


def root() -> Path:
    """The folder that holds the Snakefile: the checkout, or its copy inside an installed wheel."""
    package = Path(__file__).resolve().parent
    installed = package / "_root"
    return installed if installed.is_dir() else package.parents[1]


def cache_folder() -> Path:
    """Built kernels and locks. On a cluster it must be visible from the compute nodes, as a home is."""
    if chosen := os.environ.get("CKPTLAB_CACHE"):
        return Path(chosen).resolve()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "ckptlab"
