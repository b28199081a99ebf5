"""A chart as SVG, PDF and PNG, with its data as CSV."""

import io
import json
import mmap
import re
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import altair as alt
import pandas as pd
import vl_convert

from ckptlab.errors import UserError
from ckptlab.results.plain_rows import records, write_csv
from ckptlab.storage import replacing
from ckptlab.units import GIB

PNG_SCALE = 3
# vl-convert's JavaScript engine, V8, reserves 64 GiB for its heap at start-up, and aborts the process if that fails.
_RENDERER_ADDRESS_SPACE = 66 * GIB
RENDERER_UNAVAILABLE = (
    "Figures cannot be drawn under this address-space limit (ulimit -v): the renderer reserves 66 GiB, though it "
    "uses little of it. Run the command where there is no such limit, as in a job."
)


@cache
def can_render() -> bool:
    try:
        # Like V8's reservation, an inaccessible mapping takes address space and no memory.
        mmap.mmap(-1, _RENDERER_ADDRESS_SPACE, flags=mmap.MAP_PRIVATE, prot=0).close()
    except OSError:
        return False
    return True


@dataclass
class Picture:
    # Unique in a report, and fit for a file.
    name: str
    title: str
    caption: str
    chart: alt.TopLevelMixin
    rows: pd.DataFrame

    @cached_property
    def specification(self) -> dict[str, Any]:
        return self.chart.to_dict(validate=False)

    @property
    def specification_json(self) -> str:
        return json.dumps(self.specification)

    @cached_property
    def svg(self) -> str:
        if not can_render():
            raise UserError(RENDERER_UNAVAILABLE)
        return vl_convert.vegalite_to_svg(self.specification, allowed_base_urls=[])

    @property
    def inline_svg(self) -> str:
        """Each drawing numbers its clip paths and gradients from 1, and a page has one set of ids."""
        return re.sub(r'(<\w+ id="|="url\(#)', rf"\g<1>{self.name}-", self.svg)

    @cached_property
    def csv(self) -> str:
        return as_csv(self.rows)


def as_csv(rows: pd.DataFrame) -> str:
    text = io.StringIO()
    write_csv(records(rows), text, rows.columns)
    return text.getvalue()


def export(picture: Picture, folder: Path) -> None:
    contents = {"csv": picture.csv.encode()}
    if can_render():
        contents["svg"] = picture.svg.encode()
        contents["pdf"] = vl_convert.svg_to_pdf(picture.svg)
        contents["png"] = vl_convert.svg_to_png(picture.svg, scale=PNG_SCALE)
    else:
        contents["vl.json"] = picture.specification_json.encode()
    for ending, content in contents.items():
        with replacing(folder / f"{picture.name}.{ending}") as temporary:
            temporary.write_bytes(content)
