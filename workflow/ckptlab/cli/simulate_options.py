"""Reads the values of `ckptlab simulate`'s options."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Literal

from ckptlab.errors import UserError, suggestion
from ckptlab.simulator.scenario import Pattern
from ckptlab.simulator.settings import Share
from ckptlab.units import format_bytes, parse_size, size_option

MOST_SEEDS = 1000
# Outside these a value is most likely a number whose unit was forgotten.
_LEAST_BYTES, _MOST_BYTES = 2**10, 2**50


def amount(option: str, text: str) -> float:
    """A size, or a bandwidth with or without its `/s`."""
    if re.search(r"\d\s*[KMGT]b", text):
        raise UserError(f"{option} is {text}, which could mean bits. Write bytes, like 12.5GB or 100GiB.")
    value = size_option(option, text.strip().removesuffix("/s")) or 0
    if not _LEAST_BYTES <= value <= _MOST_BYTES:
        least, most = format_bytes(_LEAST_BYTES), format_bytes(_MOST_BYTES)
        raise UserError(f"{option} is {text}, but must be from {least} to {most}. Write its unit, like 96GiB.")
    return float(value)


def share(option: str, text: str, least: float = 0.0, most: float = 1.0) -> float:
    number, percent, _ = text.strip().partition("%")
    try:
        value = float(number) / (100 if percent else 1)
    except ValueError:
        value = -1
    if not least <= value <= most or _:
        raise UserError(f"{option} is '{text}', but must be from {100 * least:g}% to {100 * most:g}%, like 60% or 0.6.")
    return value


def seed_list(text: str) -> list[int]:
    seeds: dict[int, None] = {}
    for part in text.split(","):
        match = re.fullmatch(r"\s*(\d{1,18})\s*(?:(?:-|\.\.)\s*(\d{1,18})\s*)?", part)
        if not match or not (numbers := range(int(match[1]), int(match[2] or match[1]) + 1)):
            raise UserError(f"--seeds is '{text}'. Write it like 7, 1-10 or 1,5,9.")
        if len(seeds) + len(numbers) > MOST_SEEDS:
            raise UserError(f"--seeds is '{text}', but the limit is {MOST_SEEDS:,} seeds.")
        seeds |= dict.fromkeys(numbers)
    return sorted(seeds)


def policy_list(texts: Sequence[str] | None, known: Collection[str]) -> list[str]:
    names = [re.sub(r"[-/]", "_", name.strip().lower()) for text in texts or known for name in text.split(",")]
    for name in names:
        if name not in known:
            raise UserError(f"There is no policy '{name}'. {suggestion(name, known)}")
    return list(dict.fromkeys(names))


def pattern_list(texts: Sequence[str] | None, loss: str | None) -> tuple[Pattern, ...]:
    patterns = [] if loss is None else [Pattern("default", 1.0, share("--loss", loss, most=0.9))]
    for text in texts or ():
        if len(parts := text.split(":")) != 3:
            raise UserError(f"--pattern is '{text}'. Write its name, speed and loss, like pacnt:80%:5%.")
        speed = share(f"The speed in --pattern {text}", parts[1], least=0.01)
        patterns.append(Pattern(parts[0], speed, share(f"The loss in --pattern {text}", parts[2], most=0.9)))
    return tuple(patterns)


def load_source(text: str) -> float | Share | Path | Literal["darshan"]:
    if text == "darshan":
        return "darshan"
    if Path(text).exists():
        return Path(text)
    if re.fullmatch(r"[-\d.\s]+%?", text):
        return Share(share("--load", text))
    try:
        parse_size(text.removesuffix("/s"))
    except ValueError:
        raise UserError(f"--load is '{text}': not a file, nor like 30%, 20GiB/s or darshan.") from None
    return amount("--load", text)
