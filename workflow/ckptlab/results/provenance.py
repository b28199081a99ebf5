"""Where a run's numbers came from, and its logs, for people to read."""

import json
import os
from typing import Any

import pandas as pd

from ckptlab.results.run_folder import RunFolder
from ckptlab.site.redaction import redact_text
from ckptlab.study.settings import Settings

LOG_BYTES = 64 * 1024
_COLUMNS = ["origin", "source", "site", "partition", "scratch", "filesystem", "nodes", "oversubscribed", "emulated"]
_MOST_VALUES = 6


def provenance(run: RunFolder, rows: pd.DataFrame) -> dict[str, str]:
    """Each fact with the values that it had in the run."""
    described = run.description() if run.description_file.exists() else {}
    facts: dict[str, list[Any]] = {"folder": [run.path], "ckptlab": [described.get("ckptlab")]}
    if rows["time"].notna().any():
        facts["measured (UTC)"] = [f"{rows['time'].min():%Y-%m-%d %H:%M} to {rows['time'].max():%Y-%m-%d %H:%M}"]
    facts |= {column: list(rows[column].dropna().unique()) for column in _COLUMNS}
    facts["allocations"] = [rows["allocation"].nunique() or None]
    for text in rows["software"].dropna().unique():
        for name, value in _mapping(text).items():
            facts.setdefault(name, []).append(value)
    return {name: _listed(values) for name, values in facts.items()}


def _mapping(text: str) -> dict[str, Any]:
    try:
        return dict(json.loads(text))
    except ValueError, TypeError:
        return {"software": text}


def _listed(values: list[Any]) -> str:
    texts = sorted({str(value) for value in values if value is not None}, key=lambda text: (len(text), text))
    more = f" and {len(texts) - _MOST_VALUES:,} more" if len(texts) > _MOST_VALUES else ""
    return "; ".join(texts[:_MOST_VALUES]) + more


def without_defaults(study: dict[str, Any]) -> dict[str, Any]:
    """A stored study, with only those settings of each method that are not the default."""
    defaults = Settings().model_dump(mode="json")
    methods = [
        {"method": each["method"], "label": each["label"]}
        | {name: value for name, value in each["settings"].items() if value != defaults.get(name)}
        for each in study.get("methods", [])
    ]
    return study | {"methods": methods}


def log_names(run: RunFolder) -> list[str]:
    """A results folder may come from anyone, so a link to a file outside it is no log."""
    inside = run.path.resolve()
    return sorted(
        path.name for path in run.logs.glob("*.log") if path.is_file() and path.resolve().is_relative_to(inside)
    )


def log_end(run: RunFolder, name: str) -> str:
    with (run.logs / name).open("rb") as file:
        skipped = file.seek(max(0, os.fstat(file.fileno()).st_size - LOG_BYTES))
        text = redact_text(file.read(LOG_BYTES).decode(errors="replace"), run.read_secrets())
    return f"(The first {skipped:,} bytes are only in {run.logs / name}.)\n{text}" if skipped else text
