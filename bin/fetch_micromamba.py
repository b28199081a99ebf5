"""Installs micromamba from conda-forge into the given folder, for machines with no conda client."""

import asyncio
import sys

from rattler import VirtualPackage, install, solve


async def fetch(folder: str) -> None:
    packages = await solve(["conda-forge"], ["micromamba=2"], virtual_packages=VirtualPackage.detect())
    await install(packages, target_prefix=folder, show_progress=False)


asyncio.run(fetch(sys.argv[1]))
