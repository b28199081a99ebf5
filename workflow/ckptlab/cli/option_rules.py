"""Checks on options that `interval` and `simulate` share."""

from collections.abc import Mapping

from ckptlab.analysis.checkpoint_interval import THOMINE_NODES, Weibull
from ckptlab.errors import UserError
from ckptlab.units import duration_option


def _given(options: Mapping[str, object]) -> list[str]:
    return [name for name, value in options.items() if value is not None]


def exclude(these: Mapping[str, object], those: Mapping[str, object], reason: str) -> None:
    if _given(these) and _given(those):
        raise UserError(f"{_given(these)[0]} cannot go with {_given(those)[0]}: {reason}. Leave one out.")


def require(options: Mapping[str, object], needed: str) -> None:
    if _given(options) and options[needed] is None:
        raise UserError(f"{_given(options)[0]} needs {needed} too.")


def weibull_option(lifetime: str | None, shape: float | None) -> tuple[Weibull, str]:
    if shape is not None and not 0.1 <= shape <= 10:
        raise UserError(f"--shape is {shape:g}, but must be from 0.1 to 10. 1 is a constant failure rate.")
    scale = THOMINE_NODES.scale if lifetime is None else duration_option("--node-lifetime", lifetime)
    weibull = Weibull(scale, shape or THOMINE_NODES.shape)
    text = f"A node's lifetime is Weibull with scale {lifetime or '4y'} and shape {weibull.shape:g}"
    if assumed := [name for name, value in (("--node-lifetime", lifetime), ("--shape", shape)) if not value]:
        text += f"; Thomine's figures, not this site's, stand in for {' and '.join(assumed)}"
    return weibull, f"{text}."
