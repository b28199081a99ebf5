"""Sizes and durations as people write and read them."""

import math
import re
from collections.abc import Mapping

from ckptlab.errors import UserError

KIB = 2**10
MIB = 2**20
GIB = 2**30

_SIZE_UNITS = {"": 1, "b": 1} | {
    f"{prefix}{infix}b": base**power
    for power, prefix in enumerate("kmgtp", start=1)
    for infix, base in (("", 1000), ("i", 1024))
}
_SETTING_SIZE_UNITS = _SIZE_UNITS | {prefix: _SIZE_UNITS[f"{prefix}ib"] for prefix in "kmgtp"}
# Far beyond any machine, and far inside what floating point can hold.
MIN_SECONDS, MAX_SECONDS = 1e-6, 1e15
_MAX_SIZE = 2**63 - 1
_DAY = 86400
_DURATION_UNITS = {"": 1, "ms": 0.001, "s": 1, "min": 60, "h": 3600, "d": _DAY, "y": 365.25 * _DAY}
_QUANTITY = re.compile(r"([-+]?(?:\d++(?:_\d{3})*+(?:\.\d*+)?|\.\d++)(?:e[+-]?\d{1,2})?)\s*+([a-z]*+)")


def _parse(text: str, units: Mapping[str, float], examples: str) -> float:
    match = _QUANTITY.fullmatch(text.strip().lower())
    if not match or match[2] not in units:
        raise ValueError(f"is '{_truncate(text)}'. Write it like {examples}.")
    return float(match[1]) * units[match[2]]


def _truncate(text: str) -> str:
    return text if len(text) <= 40 else f"{text[:40]}..."


def parse_size_setting(text: str) -> int:
    """Also accepts `1m` as 1 MiB, as lfs and Slurm do. In another tool's output that suffix would be ambiguous."""
    return parse_size(text, _SETTING_SIZE_UNITS)


def parse_size(text: str, units: Mapping[str, float] = _SIZE_UNITS) -> int:
    size = _parse(text, units, "512MiB, 1.5 GB or a number of bytes")
    if abs(size) > _MAX_SIZE:
        raise ValueError(f"is '{_truncate(text)}', but a size must be less than 8 EiB.")
    return round(size)


def parse_duration(text: str) -> float:
    seconds = _parse(text, _DURATION_UNITS, "90s, 30min, 24h, 2d or 4y")
    if math.isinf(seconds):
        raise ValueError(f"is '{_truncate(text)}', but a duration must be at most {MAX_SECONDS:g} seconds.")
    return seconds


def size_option(option: str, text: str | None) -> int | None:
    """A size from the command line, if one was given."""
    try:
        size = None if text is None else parse_size_setting(text)
    except ValueError as error:
        raise UserError(f"{option} {error}") from None
    if size is not None and size <= 0:
        raise UserError(f"{option} is {text}, but must be greater than 0.")
    return size


def duration_option(option: str, text: str, may_be_zero: bool = False) -> float:
    try:
        seconds = parse_duration(text)
    except ValueError as error:
        raise UserError(f"{option} {error}") from None
    if seconds == 0 and may_be_zero:
        return 0.0
    if seconds <= 0:
        raise UserError(f"{option} is {text}, but must be {'0 or more' if may_be_zero else 'greater than 0'}.")
    if not MIN_SECONDS <= seconds <= MAX_SECONDS:
        raise UserError(f"{option} is {text}, but must be from {MIN_SECONDS:g} to {MAX_SECONDS:g} seconds.")
    return seconds


def format_bytes(size: float) -> str:
    for unit in ("B", "KiB", "MiB", "GiB", "TiB"):
        if size < 1024:
            return f"{size:.4g} {unit}"
        size /= 1024
    return f"{size:.4g} PiB"


def spell_size(size: int) -> str:
    """Exactly, as in a label."""
    unit = next((unit for unit in ("GiB", "MiB", "KiB") if size and size % _SIZE_UNITS[unit.lower()] == 0), "B")
    return f"{size // _SIZE_UNITS[unit.lower()]}{unit}"


def format_seconds(seconds: float) -> str:
    for unit, length, shown_from in (("h", 3600, 7200), ("min", 60, 120), ("s", 1, 1)):
        if seconds >= shown_from:
            return f"{float(f'{seconds / length:.3g}'):g} {unit}"
    return f"{seconds * 1000:.3g} ms"


def counted(number: int, noun: str) -> str:
    """'1 launch', '2 launches'."""
    ending = "" if number == 1 else "es" if noun.endswith(("ch", "sh")) else "s"
    return f"{number:,} {noun}{ending}"
