"""A chart, with its data and its picture to download."""

from functools import partial

import altair as alt
import pandas as pd
import streamlit as st

PICTURE_WIDTH = 760
_KINDS = {"csv": "text/csv", "svg": "image/svg+xml", "png": "image/png"}

# A chart's rows are bounded where it is made. Checking each part against the schema takes longer than all the rest.
alt.data_transformers.disable_max_rows()
alt.utils.schemapi.disable_debug_mode()


def show_chart(name: str, chart: alt.LayerChart | alt.HConcatChart, data: pd.DataFrame) -> None:
    """`name` is the files' name, and unique on its page. They are made only when asked for."""
    specification = chart.to_dict(validate=False)
    specification["padding"] = {"bottom": 2}
    # Streamlit's theme would push the first and last labels away from their marks.
    specification.setdefault("config", {})["axis"] = {"labelFlush": False}
    if is_fixed := isinstance(chart, alt.HConcatChart):
        specification["autosize"] = {"type": "pad"}
    with st.container(gap=None, key=f"fixed {name}" if is_fixed else None):
        st.vega_lite_chart(spec=specification)
        with st.container(horizontal=True, horizontal_alignment="right", key=f"downloads {name}"):
            for ending, kind in _KINDS.items():
                file, make = f"{name}.{ending}", partial(_content, chart, data, ending)
                st.download_button(f"↓ {ending.upper()}", make, file, kind, file, on_click="ignore", type="tertiary")


def _content(chart: alt.LayerChart | alt.HConcatChart, data: pd.DataFrame, ending: str) -> str | bytes:
    # The renderer is large, and most visits never need it.
    import vl_convert

    from ckptlab.report.pictures import PNG_SCALE, Picture

    sized = chart if isinstance(chart, alt.HConcatChart) else chart.copy(deep=False)
    if isinstance(sized, alt.LayerChart):
        sized.width = PICTURE_WIDTH
    picture = Picture(name="", title="", caption="", chart=sized, rows=data)
    if ending == "csv":
        return picture.csv
    return picture.svg if ending == "svg" else vl_convert.svg_to_png(picture.svg, scale=PNG_SCALE)
