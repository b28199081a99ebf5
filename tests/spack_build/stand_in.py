"""Puts the stand-in for Spack, and MPIs for it to find, where tests want them."""

import shlex
import sys
from pathlib import Path


def write_script(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


def put_on_path(folder):
    """Makes folder/bin/spack, which installs under `folder`. Returns the folder to put first on PATH."""
    command = shlex.join([sys.executable, str(Path(__file__).with_name("spack_stand_in.py"))])
    root = shlex.quote(str(folder))
    write_script(folder / "bin" / "spack", f'SPACK_STAND_IN_ROOT={root} exec {command} "$@"')
    return folder / "bin"
