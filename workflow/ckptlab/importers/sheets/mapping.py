"""Which of a CSV's columns are ours, and in which unit."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from ckptlab.errors import UserError, suggestion
from ckptlab.importers.sheets.sheet import plain_name
from ckptlab.units import parse_duration, parse_size

BANDWIDTH = "bandwidth_bytes_per_s"
LABELS = (
    *("site", "partition", "scratch", "filesystem", "study", "workload", "stream", "method", "mode", "operation"),
    *("point", "metric", "unit", "better"),
)
COUNTS = ("ranks", "nodes", "round", "files", "bytes")
REALS = (BANDWIDTH, "seconds", "close_seconds", "value")
_OURS = ("time", *LABELS, *COUNTS, *REALS, "status", "reason", "allocation")
_OTHER_NAMES = {
    **dict.fromkeys(("timestamp", "datetime", "date", "time_utc"), "time"),
    **dict.fromkeys(("bandwidth", "throughput", "bw"), BANDWIDTH),
    "duration": "seconds",
    "size": "bytes",
}
_UNIT_EXAMPLES = {BANDWIDTH: "MiB/s", "seconds": "ms", "close_seconds": "ms", "bytes": "GiB"}
_UNIT_WORDS = {"bytes": "b", "sec": "s", "secs": "s", "seconds": "s", "minutes": "min", "hours": "h"}
# What follows one of these is not the whole unit.
_LONE_PREFIX = re.compile(
    r"(?<![a-z])([kmgtp]i?|kilo|mega|giga|tera|kibi|mebi|gibi|tebi|milli|micro|nano|[uµμn]|e\d+|\d+)[\W_]*$",
    re.IGNORECASE,
)


class Column(NamedTuple):
    name: str
    # Into bytes and seconds. None: the unit is not stated.
    scale: float | None


def our_name(name: str) -> str:
    """What the left side of --column means."""
    ours = _OTHER_NAMES.get(plain_name(name), plain_name(name))
    if ours not in _OURS:
        raise UserError(f"--column cannot set '{name}'. {suggestion(name, [*_OURS, 'bandwidth', 'duration'])}")
    return ours


def recognised(names: Sequence[str]) -> dict[str, Column]:
    """The columns whose names say what they are: ours, or such as 'Bandwidth (MiB/s)' and 'duration_ms'."""
    found: dict[str, Column] = {}
    for name in sorted(names, key=lambda name: plain_name(name) not in _OURS):
        plain = plain_name(name)
        first, _, rest = plain.partition("_")
        if plain in _OURS or plain in ("timestamp", "datetime", "date", "time_utc", "duration"):
            found.setdefault(our_name(plain), Column(name, 1))
        elif (ours := _OTHER_NAMES.get(first, "")) in _UNIT_EXAMPLES:
            scale = _scale(ours, name[name.lower().find(first) + len(first) :])
            if scale or (not rest and ours == BANDWIDTH):
                found.setdefault(ours, Column(name, scale))
    return found


def map_columns(names: Sequence[str], chosen: Mapping[str, str]) -> dict[str, Column]:
    mapped = {ours: _chosen_column(ours, text, names) for ours, text in chosen.items()}
    taken = {column.name for column in mapped.values()}
    free = [name for name in names if name not in taken]
    columns = recognised(free) | mapped
    listed = f"Its columns are {', '.join(name[:40] for name in names[:30])}."
    if "time" not in columns:
        raise UserError(f"It is read as CSV, and has no column `time`. Name it with --column time=NAME. {listed}")
    if not ({BANDWIDTH, "seconds"} & set(columns) or {"metric", "value"} <= set(columns)):
        raise UserError(
            "It has no bandwidth or duration. Name one with --column bandwidth=NAME:UNIT "
            f"or --column seconds=NAME:UNIT. {listed}"
        )
    for ours, (name, scale) in columns.items():
        if scale is None:
            option = f"--column '{'bandwidth' if ours == BANDWIDTH else ours}={name}:{_UNIT_EXAMPLES[ours]}'"
            raise UserError(f"The column '{name}' states no unit of bytes or seconds. Give it, as in {option}.")
    return columns


def column_named(name: str, names: Sequence[str]) -> str:
    for candidate in names:
        if plain_name(candidate) == plain_name(name):
            return candidate
    raise UserError(f"It has no column '{name}'. {suggestion(name, names)}")


def _chosen_column(ours: str, text: str, names: Sequence[str]) -> Column:
    if ours not in _UNIT_EXAMPLES:
        return Column(column_named(text, names), 1)
    name, colon, unit = text.rpartition(":")
    if colon and text not in names:
        if not (scale := _scale(ours, unit)):
            raise UserError(f"'{unit}' is no unit for {name}. Write it like {_UNIT_EXAMPLES[ours]}.")
        return Column(column_named(name, names), scale)
    # The name may end in its unit, as mib_per_s and total_gib do.
    name = column_named(text, names)
    spelt = re.sub(r"(?<![A-Za-z])([KMGT]i?)[ _]B", r"\1B", name)
    starts = (match.start() for match in re.finditer(r"(?<![A-Za-z])[A-Za-z]", spelt))
    endings = (spelt[start:] for start in starts if not _LONE_PREFIX.search(spelt[:start]))
    return Column(name, next(filter(None, (_scale(ours, ending) for ending in endings)), None))


def _scale(ours: str, unit: str) -> float | None:
    # Mb and Gb are bits.
    if re.search(r"[KMGT]i?b(?![a-z]*yte)", unit):
        return None
    words = [_UNIT_WORDS.get(word, word) for word in plain_name(unit).split("_") if word not in ("per", "in", "")]
    with suppress(ValueError):
        if ours == BANDWIDTH:
            return parse_size(f"1 {words[0]}") if len(words) == 2 and words[1] == "s" else None
        if len(words) == 1 and words[0].isalpha():
            return (parse_size if ours == "bytes" else parse_duration)(f"1 {words[0]}")
    return None
