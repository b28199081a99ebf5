"""Sets a folder's striping on Lustre and BeeGFS, and finds out what a new file in it really gets."""

import errno
import re
import shutil
import subprocess
from pathlib import Path
from typing import Any, NamedTuple

from ckptlab.units import KIB

TOOL_TIMEOUT_S = 60


class StripingRefusedError(Exception):
    """The file system has striping, but would not set what was asked."""


class _Tool(NamedTuple):
    file_system: str
    show: list[str]
    change: list[str]
    count_option: str
    size_option: str


_TOOLS = (
    _Tool("lustre", ["lfs", "getstripe"], ["lfs", "setstripe"], "--stripe-count={}", "--stripe-size={}K"),
    _Tool(
        "beegfs",
        ["beegfs-ctl", "--getentryinfo"],
        ["beegfs-ctl", "--setpattern"],
        "--numtargets={}",
        "--chunksize={}k",
    ),
    _Tool(
        "beegfs",
        ["beegfs", "entry", "info", "--retro"],
        ["beegfs", "entry", "set"],
        "--num-targets={}",
        "--chunk-size={}KiB",
    ),
)
_COUNT = re.compile(r"lmm_stripe_count:\s*(-?\d+)|storage targets: desired: \d+; actual: (\d+)")
_SIZE = re.compile(r"(?:lmm_stripe_size|Chunksize):\s*(\d+)([kmg]?)", re.IGNORECASE)


def _call(command: list[str]) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=TOOL_TIMEOUT_S)
    except subprocess.TimeoutExpired:
        message = f"`{' '.join(command[:2])}` did not finish within {TOOL_TIMEOUT_S} s"
        raise TimeoutError(errno.ETIMEDOUT, message) from None


def _read_layout(tool: _Tool, directory: Path) -> str:
    """The tool's description of a new file in `directory`."""
    probe = directory / "striping-probe"
    probe.touch()
    try:
        return _call([*tool.show, str(probe)]).stdout
    finally:
        probe.unlink()


def _parse_settings(tool: _Tool, layout: str) -> dict[str, Any] | None:
    counts = [int(lustre or beegfs) for lustre, beegfs in _COUNT.findall(layout)]
    sizes = [int(number) * KIB ** " kmg".index(unit.lower() or " ") for number, unit in _SIZE.findall(layout)]
    if not counts or not sizes:
        return None
    # A progressive layout has several components, each with a count and a size.
    return {
        "striping": tool.file_system,
        "stripe_count": counts if len(counts) > 1 else counts[0],
        "stripe_size": max(sizes),
    }


def _build_component_options(layout: str, size: int) -> list[str]:
    """The options of `lfs setstripe` for a progressive `layout` with another stripe size."""
    components = [dict(re.findall(r"(\w+): +(\S+)", text)) for text in layout.split("lcme_id:")[1:]]
    options, previous_end = [], 0
    for component in components:
        pattern, end = component["lmm_pattern"], component["e_end"]
        is_mirrored = component.get("lcme_mirror_id", "0") != "0"
        if pattern not in ("raid0", "mdt") or is_mirrored or "extension" in component.get("lcme_flags", ""):
            raise StripingRefusedError(
                "stripe_size alone cannot be applied to a mirrored, overstriped or self-extending default layout. "
                "Set stripe_count too."
            )
        if pattern == "mdt":
            options += [f"--component-end={end}", "--layout=mdt"]
            previous_end = int(end)
            continue
        # Lustre requires each end to be a multiple of the stripe size. Rounding up can leave a component empty.
        aligned_end = -1 if end == "EOF" else -(-int(end) // size) * size
        if aligned_end != previous_end:
            options += [f"--component-end={aligned_end}", f"--stripe-count={component['lmm_stripe_count']}"]
            options += [f"--stripe-size={size // KIB}K", f"--pool={component.get('lmm_pool', 'none')}"]
        previous_end = aligned_end
    return options


def apply_striping(folder: Path, count: int, size: int) -> dict[str, Any]:
    """Returns the settings in effect. Zero keeps the value that a new file would inherit.

    Raises TimeoutError if the file system's tool does not answer.
    """
    for tool in _TOOLS:
        layout = _read_layout(tool, folder) if shutil.which(tool.show[0]) else ""
        if not (inherited := _parse_settings(tool, layout)):
            continue
        if not count and not size:
            return inherited
        # The tool replaces the whole layout, so the value that is not being set must be repeated.
        if not count and isinstance(inherited["stripe_count"], list):
            options = _build_component_options(layout, size)
        else:
            options = [tool.count_option.format(count or inherited["stripe_count"])]
            options += [tool.size_option.format((size or inherited["stripe_size"]) // KIB)]
        changed = _call([*tool.change, *options, str(folder)])
        if changed.returncode == 0:
            return _parse_settings(tool, _read_layout(tool, folder)) or {"striping": "unknown"}
        if count in (0, inherited["stripe_count"]) and size in (0, inherited["stripe_size"]):
            return inherited
        complaint = " ".join((changed.stderr or changed.stdout).split())
        raise StripingRefusedError(f"{' '.join([*tool.change, *options])} failed: {complaint}")
    return {"striping": "none"}
