"""Checks that PyDarshan and its C library, libdarshan-util, can be loaded."""

import shlex
import sys
from functools import cache
from importlib import import_module
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

from ckptlab.errors import UserError

# PyDarshan's last wheels. They load the library through cffi, so they work on later Python versions too.
_WHEEL_PYTHON_VERSION = "3.12"


@cache
def require_darshan_library() -> None:
    spec = find_spec("darshan")
    if spec is None or spec.origin is None:
        raise UserError("It is a Darshan log, which needs PyDarshan: pip install 'ckptlab[darshan]'.")
    try:
        import_module("darshan.backend.cffi_backend")
    # PyDarshan raises RuntimeError for a missing library, and a NotImplementedError for one of another version.
    except RuntimeError:
        command = [sys.executable, "-m", "pip", "install", "--upgrade", "--no-deps", "--only-binary", ":all:"]
        command += ["--python-version", _WHEEL_PYTHON_VERSION, "--target", str(Path(spec.origin).parents[1])]
        raise UserError(
            f"It is a Darshan log, and PyDarshan {version('darshan')} cannot load the same version of its C library, "
            "libdarshan-util. Load the site's darshan-util module, or take the library from PyDarshan's wheel: "
            f"{shlex.join([*command, f'darshan=={version("darshan")}'])}"
        ) from None
