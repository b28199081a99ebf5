"""The colour and marker of each method."""

import zlib
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import altair as alt

# For text and lines on light and dark backgrounds alike.
INK = "#767B85"


class Style(NamedTuple):
    colour: str
    shape: str


# Okabe and Ito's colours, less yellow and black, which vanish on one theme or the other.
FIXED_STYLES = {
    "sync": Style("#E69F00", "square"),
    "para": Style("#D55E00", "diamond"),
    "pacnt": Style("#009E73", "triangle-up"),
    "par_r": Style("#CC79A7", "cross"),
    "direct": Style("#0072B2", "circle"),
    "subfiling": Style("#56B4E9", "triangle-down"),
}
# From Paul Tol's schemes. No palette this long is safe by colour alone, so charts add names or markers.
OTHER_COLOURS = [
    "#882255", "#999933", "#44AA99", "#AA4499", "#DDCC77", "#117733",
    "#EE8866", "#888888", "#6F4C9B", "#FFAABB", "#BBCC33", "#997700",
]  # fmt: skip
STAR = "M0,-1.2L.3,-.4L1.15,-.4L.5,.15L.7,1L0,.5L-.7,1L-.5,.15L-1.15,-.4L-.3,-.4Z"
HOURGLASS = "M-1,-1H1L-1,1H1Z"
BOW_TIE = "M-1,-1V1L1,-1V1Z"
OTHER_SHAPES = ["triangle-left", STAR, HOURGLASS, "triangle-right", BOW_TIE]

# The other built-in methods. A label may borrow one of these colours only where the method is absent.
RESERVED_SLOTS = {"adios2": 3, "posix": 1, "pdi": 2, "plain": 6, "none": 7}
# A paper's figure calls an engine by its name alone.
_ENGINE_SLOTS = {"BP3": 6, "BP4": 2, "BP5": 3}
RESERVED_SLOTS |= _ENGINE_SLOTS | {f"adios2[engine={engine}]": slot for engine, slot in _ENGINE_SLOTS.items()}


def method_styles(methods: Iterable[str]) -> dict[str, Style]:
    """A style for each label. It follows from the label alone, unless two labels ask for the same colour."""
    labels = set(methods)
    styles = {method: style for method, style in FIXED_STYLES.items() if method in labels}
    others = sorted(labels - FIXED_STYLES.keys(), key=lambda method: (method not in RESERVED_SLOTS, method))
    free: list[int] = []
    for number, method in enumerate(others):
        free = free or list(range(len(OTHER_COLOURS)))
        wanted = RESERVED_SLOTS.get(method, zlib.crc32(method.encode()) % len(OTHER_COLOURS))
        slot = next((slot for slot in free if slot >= wanted), free[0])
        free.remove(slot)
        lap = number // len(OTHER_COLOURS)
        styles[method] = Style(OTHER_COLOURS[slot], OTHER_SHAPES[(slot + lap) % len(OTHER_SHAPES)])
    return styles


def sample_dots(chart: alt.Chart, size: int = 24) -> alt.Chart:
    """Single samples, which must show on a bar of any colour and on either background."""
    dots: alt.Chart = chart.mark_circle(size=size, opacity=0.9, fill="white", stroke="#333333", strokeWidth=1)
    return dots


def colour_scale(methods: Iterable[str], styles: Mapping[str, Style]) -> alt.Scale:
    labels = list(methods)
    return alt.Scale(domain=labels, range=[styles[method].colour for method in labels])
