"""The structure of run.json that readers rely on. A results directory may hold files from anyone."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from ckptlab.errors import UserError


class _Section(BaseModel):
    model_config = ConfigDict(strict=True)


class _Variant(_Section):
    label: str
    method: str
    settings: dict[str, Any]


class _Study(_Section):
    name: str
    workload: str = ""
    methods: list[_Variant] = []


class _Partition(_Section):
    name: str
    nodes: int = 0
    cores_per_node: int = 0
    memory_per_node: int = 0
    modules: list[str] = []


class _Site(_Section):
    name: str
    scheduler: str = ""
    partitions: list[_Partition] = []


class _Plan(_Section):
    study: _Study
    site: _Site
    changes: list[str] = []


class _Description(_Section):
    created: str
    ckptlab: str = ""
    launches: int = 0
    plan: _Plan
    study_as_asked: dict[str, Any] | None = None


def validate_description(description: dict[str, Any], path: Path) -> dict[str, Any]:
    """Adds the keys that may be absent. A description without `plan`, such as an import's, has no required keys."""
    if "plan" not in description:
        return description
    try:
        _Description.model_validate(description)
    except ValidationError as failure:
        error = failure.errors()[0]
        cause = "is missing" if error["type"] == "missing" else "has the wrong type"
        raise UserError(
            f"{path} does not describe a ckptlab run: {'.'.join(map(str, error['loc']))} {cause}."
        ) from None
    return {"study_as_asked": None} | description | {"plan": {"changes": []} | description["plan"]}
