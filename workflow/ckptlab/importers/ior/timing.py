"""One result's size, duration and bandwidth, as exactly as IOR's rounded figures allow."""

import math
from typing import NamedTuple, Self

from ckptlab.importers.ior.configuration import Configuration
from ckptlab.importers.ior.log import Result
from ckptlab.importers.rows import Row
from ckptlab.units import MIB

# Of a size that is known only as bandwidth times duration.
_LARGEST_RELATIVE_ERROR = 0.005


class _Printed(NamedTuple):
    value: float
    # Half a unit of the last digit.
    error: float

    @classmethod
    def of(cls, text: str, scale: int = 1) -> Self:
        return cls(float(text) * scale, 0.5 * 10 ** -len(text.partition(".")[2]) * scale)

    @property
    def low(self) -> float:
        return self.value - self.error

    @property
    def high(self) -> float:
        return self.value + self.error


def timing(result: Result, summary_mib_per_s: str | None, configuration: Configuration) -> Row:
    rate, seconds = _Printed.of(result.mib_per_s, MIB), _Printed.of(result.seconds)
    if summary_mib_per_s:
        summary = _Printed.of(summary_mib_per_s, MIB)
        rate = summary if summary.error < rate.error and rate.low <= summary.value <= rate.high else rate
    least, most = rate.low * seconds.low, rate.high * seconds.high
    duration = seconds.value
    if (size := _exact_size(result, configuration, least, most)) is None:
        product = round(rate.value * seconds.value)
        size = product if most - product <= _LARGEST_RELATIVE_ERROR * product else None
    elif seconds.low <= size / rate.value <= seconds.high:
        # IOR prints 1.0454 s as 1.05, while the bandwidth has the digits.
        duration = size / rate.value
    return {"bytes": size, "seconds": duration or None, "bandwidth_bytes_per_s": rate.value}


def _exact_size(result: Result, configuration: Configuration, least: float, most: float) -> int | None:
    """The first that the printed figures allow: IOR's warning, the stonewall's count, or the plan."""
    options, tasks = configuration.options, configuration.tasks or 0
    segment = tasks * options["block_bytes"]
    segments = options["segments"]
    if segments is None and segment and math.ceil(least / segment) == most // segment:
        # The output does not state their number, and only one is possible.
        segments = math.ceil(least / segment)
    moved, pairs = (int(result.messages.get(name, 0)) for name in ("moved", "pairs"))
    sizes = [moved, pairs * options["transfer_bytes"] * tasks, segment * (segments or 0)]
    return next((size for size in sizes if size and least <= size <= most), None)
