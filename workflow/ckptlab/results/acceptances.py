"""Changes that someone has accepted: one file each, written once, so that results folders merge by copying."""

import math
import secrets
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import AwareDatetime, BaseModel, Field, ValidationError

from ckptlab.errors import UserError
from ckptlab.results.run_folder import format_read_error, list_files, read_versioned, write_versioned

FOLDER = "acceptances"


class Acceptance(BaseModel, frozen=True):
    series: str
    # Of a run's rounds. A file without it accepts a change of the median.
    statistic: Literal["median", "mean"] = "median"
    # The change as it was estimated when it was accepted.
    time: AwareDatetime
    time_earliest: AwareDatetime
    time_latest: AwareDatetime
    # Of the relative change; 0 for failing runs.
    sign: Literal[-1, 0, 1]
    # The far end of its interval, where it has one.
    tolerated: float | None
    note: Annotated[str, Field(min_length=1)]
    accepted_at: AwareDatetime


class LoadedAcceptances(NamedTuple):
    # Oldest first.
    acceptances: list[Acceptance]
    # A sentence for each file that could not be read.
    problems: list[str]


def acceptance_of(change: Mapping[Any, Any], note: str) -> Acceptance:
    """`change` is a row of `analysis.regressions.changes`."""
    sign: Literal[-1, 0, 1] = 1 if change["relative_change"] > 0 else -1 if change["relative_change"] < 0 else 0
    far_end = change["relative_change_high" if sign > 0 else "relative_change_low"]
    return Acceptance(
        **{key: change[key] for key in ("series", "statistic", "time", "time_earliest", "time_latest")},
        sign=sign,
        tolerated=far_end if math.isfinite(far_end) else None,
        note=note,
        accepted_at=datetime.now(UTC),
    )


def store_acceptance(results: Path, acceptance: Acceptance) -> Path:
    path = results / FOLDER / f"{acceptance.accepted_at:%Y%m%d-%H%M%S}-{secrets.token_hex(4)}.json"
    write_versioned(path, acceptance.model_dump(mode="json"))
    return path


def load_acceptances(results: Path) -> LoadedAcceptances:
    try:
        paths = list_files(results / FOLDER, "[!.]*.json")
    except OSError as error:
        return LoadedAcceptances([], [format_read_error(error)])
    acceptances, problems = [], []
    for path in paths:
        try:
            acceptances.append(Acceptance.model_validate(read_versioned(path)))
        except (UserError, OSError) as error:
            problems.append(format_read_error(error))
        except ValidationError as error:
            fault = error.errors()[0]
            problems.append(f"{path} is damaged: {'.'.join(map(str, fault['loc']))}: {fault['msg']}")
    return LoadedAcceptances(sorted(acceptances, key=lambda each: each.accepted_at), problems)
