"""Stored simulations: one immutable file each, in a folder that the measurement table never reads."""

import secrets
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, NamedTuple

import pandas as pd
from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, ValidationError

from ckptlab.errors import UserError
from ckptlab.results.plain_rows import Row
from ckptlab.results.run_folder import format_read_error, list_files, read_versioned, write_versioned
from ckptlab.storage import digest, slug

Plain = str | int | float | bool | None


class _Row(BaseModel):
    """docs/simulator.md says what each column means."""

    model_config = ConfigDict(allow_inf_nan=False)

    policy: str
    mode: Literal["blocking", "async"]
    origin: Literal["simulated"]
    seeds: int
    waste_fraction: float
    waste_fraction_low: float | None
    waste_fraction_high: float | None
    writing_fraction: float
    waiting_fraction: float
    lost_work_fraction: float
    restart_fraction: float
    useful_fraction: float
    bound_fraction: float
    saved_fraction: float
    saved_fraction_low: float | None
    saved_fraction_high: float | None
    excess_removed: float | None
    excess_removed_low: float | None
    excess_removed_high: float | None
    node_seconds: float
    checkpoints: float
    failures: float
    busy_fraction: float


class _Sample(BaseModel):
    policy: str
    seed: int
    waste_fraction: float = Field(allow_inf_nan=False)


class _File(BaseModel):
    origin: Literal["simulated"]
    time: AwareDatetime
    parameters: dict[str, Plain]
    notes: list[str]
    rows: list[_Row] = Field(min_length=1)
    samples: list[_Sample] = []


class StoredSimulation(NamedTuple):
    name: str
    time: datetime
    # Flat, in bytes and seconds. `trace` names the jobs' source.
    parameters: dict[str, Plain]
    # The assumptions, as plain sentences. They hold users' text: escape them before use as markup.
    notes: list[str]
    # A row a policy.
    rows: pd.DataFrame
    # A row for each policy and seed.
    samples: pd.DataFrame


class LoadedSimulations(NamedTuple):
    # Oldest first.
    simulations: list[StoredSimulation]
    # A sentence for each file that could not be read.
    problems: list[str]


def store_simulation(
    results: Path, parameters: Mapping[str, Plain], notes: Sequence[str], rows: Sequence[Row], samples: Sequence[Row]
) -> Path:
    now = datetime.now(UTC)
    content = {
        "origin": "simulated",
        "time": now,
        "parameters": parameters,
        "notes": notes,
        "rows": rows,
        "samples": samples,
    }
    name = f"{now:%Y%m%d-%H%M%S}-{slug(str(parameters['trace']))}-{secrets.token_hex(3)}"
    path = results / "simulations" / f"{name}.json"
    write_versioned(path, _File.model_validate(content).model_dump(mode="json"))
    return path


def load_simulations(results: Path) -> LoadedSimulations:
    try:
        paths = _files(results)
    except OSError as error:
        return LoadedSimulations([], [format_read_error(error)])
    simulations, problems = [], []
    for path in paths:
        try:
            simulations.append(_read(path))
        except ValidationError as error:
            fault = error.errors()[0]
            problems.append(f"{path} is damaged: {'.'.join(map(str, fault['loc']))}: {fault['msg']}")
        except (UserError, OSError) as error:
            problems.append(format_read_error(error))
    return LoadedSimulations(sorted(simulations, key=lambda each: each.time), problems)


def simulations_version(results: Path) -> str:
    """Changes whenever load_simulations would give something else."""
    try:
        return digest([(str(path), (status := path.stat()).st_mtime_ns, status.st_size) for path in _files(results)])
    except OSError as error:
        return format_read_error(error)


def _files(results: Path) -> list[Path]:
    return [path for path in list_files(results / "simulations", "[!.]*.json") if path.is_file()]


def _read(path: Path) -> StoredSimulation:
    file = _File.model_validate(read_versioned(path))
    rows = pd.DataFrame([row.model_dump() for row in file.rows])
    optional = [name for name, field in _Row.model_fields.items() if field.annotation == float | None]
    rows[optional] = rows[optional].astype("float64")
    samples = pd.DataFrame([each.model_dump() for each in file.samples], columns=list(_Sample.model_fields))
    return StoredSimulation(path.stem, file.time, file.parameters, file.notes, rows, samples)
