"""Fills the page's template. Everything but the drawings is escaped."""

import base64
from datetime import UTC, datetime
from importlib.metadata import version

import jinja2

from ckptlab.analysis.claims.verdicts import VERDICTS
from ckptlab.charts import claim_wording
from ckptlab.report.content import Content
from ckptlab.report.pictures import can_render
from ckptlab.report.provenance import Provenance


def _as_address(text: str, kind: str) -> str:
    return f"data:{kind};base64,{base64.b64encode(text.encode()).decode()}"


def render(content: Content) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("ckptlab.report", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["as_address"] = _as_address
    settings: dict[tuple[tuple[str, str], ...], list[Provenance]] = {}
    for run in content.runs:
        settings.setdefault(run.setting, []).append(run)
    return environment.get_template("page.html").render(
        content._asdict(),
        settings=settings,
        can_render=can_render() or not content.pictures,
        words=claim_wording,
        verdict_names=VERDICTS,
        made=f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC",
        version=version("ckptlab"),
    )
