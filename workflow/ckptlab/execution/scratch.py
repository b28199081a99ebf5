"""A run's own folder in scratch. Nothing outside it is ever deleted."""

import contextlib
import os
import shutil
from pathlib import Path

from ckptlab.checkpoints import MANIFEST

_PREFIX = "ckptlab-"
# Marks a time loop's folder as finished, with sets that the study keeps.
KEPT = "kept"


def run_scratch(scratch: Path, run: str) -> Path:
    return scratch / f"{_PREFIX}{run}"


def run_local_folder(node_local: Path, run: str) -> Path:
    """Named apart from the run's scratch folder, since a site may put both in one place."""
    return node_local / f"{_PREFIX}local-{run}"


def load_folder(trial_folder: Path) -> Path:
    """Beside the checkpoint's folder, so that a method's striping does not pass to the load."""
    return trial_folder.with_name(f"{trial_folder.name}.load")


def clean_trial(folder: Path) -> None:
    shutil.rmtree(load_folder(folder), ignore_errors=True)
    try:
        is_kept = not {MANIFEST, KEPT}.isdisjoint(os.listdir(folder))  # noqa: PTH208
    except NotADirectoryError:
        # The kernel's working directory is the run's, so a PDI tree can leave a file here.
        folder.unlink(missing_ok=True)
    except OSError:
        # A directory that cannot be read may hold a kept checkpoint.
        return
    else:
        if not is_kept:
            shutil.rmtree(folder, ignore_errors=True)


def clean_scratch(folder: Path) -> None:
    """Removes everything but the checkpoints that the study keeps."""
    if not folder.name.startswith(_PREFIX) or not folder.is_dir():
        return
    for trial in folder.iterdir():
        clean_trial(trial)
    with contextlib.suppress(OSError):
        folder.rmdir()
