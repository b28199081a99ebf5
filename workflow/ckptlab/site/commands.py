"""Queries a site's own programs, such as its scheduler's commands."""

import shutil
import subprocess
from argparse import ArgumentParser
from collections.abc import Iterable

from ckptlab.site.default_toolchain import environment_for

COMMAND_TIMEOUT_SECONDS = 30


def find_program(name: str) -> str | None:
    return shutil.which(name, path=environment_for("cmake").get("PATH", ""))


def run_command(program: str, *arguments: str) -> subprocess.CompletedProcess[str]:
    """A missing program and a timeout count as failures, with their cause in `stderr`."""
    command = [find_program(program) or program, *arguments]
    try:
        return subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=COMMAND_TIMEOUT_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return subprocess.CompletedProcess(command, 1, "", str(error))


def read_output(program: str, *arguments: str) -> str:
    """The standard output, or an empty string if the command fails."""
    result = run_command(program, *arguments)
    return result.stdout if result.returncode == 0 else ""


def find_option_value(options: Iterable[str], *flags: str) -> str | None:
    """The last value that `options`, such as ["-p long", "--qos=a"], give to any of `flags`."""
    parser = ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument(*flags, dest="value", nargs="?")
    value: str | None = parser.parse_known_args(" ".join(options).split())[0].value
    return value and value.strip("\"'")
