"""The toolchain that a checkout installs for itself, and keeping it out of other sites' way."""

import os
from pathlib import Path

from ckptlab.paths import root


def default_toolchain() -> Path | None:
    prefix = (root() / ".toolchain" / "env").resolve()
    return prefix if (prefix / "bin" / "mpicxx").exists() else None


def environment_for(toolchain: str) -> dict[str, str]:
    """This process's environment, with the default toolchain either first or gone."""
    prefix = default_toolchain()
    if prefix is None:
        return dict(os.environ)
    if toolchain == "default":
        return os.environ | {"PATH": f"{prefix / 'bin'}:{os.environ.get('PATH', '')}"}

    def ours(text: str) -> bool:
        # `conda activate` also sets CC and the like to compilers with this in their names.
        return str(prefix) in text or "-conda-linux-" in text

    environment = {}
    for name, value in os.environ.items():
        if not ours(value):
            environment[name] = value
        elif name.endswith("PATH") and (others := [entry for entry in value.split(":") if not ours(entry)]):
            environment[name] = ":".join(others)
    return environment
