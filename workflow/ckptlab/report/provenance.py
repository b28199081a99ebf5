"""What a reader needs to know of a run: the machine, the software, what was scaled down, and how to repeat it."""

import contextlib
import json
import shlex
from typing import Any, NamedTuple

import pandas as pd

from ckptlab.errors import UserError
from ckptlab.results.run_folder import RunFolder
from ckptlab.site.redaction import redact_site
from ckptlab.site.storage_classes import get_storage_class, is_lost_with_node
from ckptlab.units import counted, format_bytes

_SOFTWARE_NAMES = {"mpi": "MPI", "hdf5": "HDF5", "adios2": "ADIOS2", "cpu": "CPU", "linux": "Linux", "pdi": "PDI"}


class Provenance(NamedTuple):
    name: str
    study: str
    extent: str
    marks: list[str]
    # Pairs of a name and a text, which runs on one machine with one build share.
    setting: tuple[tuple[str, str], ...]
    # None, as are the rest, for a run that came without its description.
    changes: list[str] | None = None
    command: str | None = None
    description: str | None = None


def provenance(folder: RunFolder | None, rows: pd.DataFrame) -> Provenance:
    """`rows` are those of one run. `folder` is None for an imported run."""
    name, statuses = str(rows["run"].iloc[0]), rows["status"].value_counts()
    extent = [f"{count:,} {status}" for status, count in statuses.items()]
    begun = "" if pd.isna(first := rows["time"].min()) else f"{first:%Y-%m-%d %H:%M} UTC. "
    marks = [key for key in ("oversubscribed", "emulated") if rows[key].fillna(False).any()]
    file_system_types = filter(is_lost_with_node, rows["filesystem"].dropna().unique())
    marks += sorted({get_storage_class(name).replace("_", "-") for name in file_system_types})
    marks += sorted(set(rows["origin"].dropna()) - {"measured"})
    setting = {key.capitalize(): _distinct(rows[key]) for key in ("site", "partition", "scratch")}
    setting["File system"] = _distinct(rows["filesystem"])
    known = Provenance(name, _distinct(rows["study"]), f"{begun}Measurements: {', '.join(extent)}.", marks, ())
    if folder:
        with contextlib.suppress(UserError, OSError, KeyError):
            description = folder.description()
            description["plan"]["site"] = redact_site(description["plan"]["site"])
            setting |= _machine(description["plan"]["site"]) | {"ckptlab": description["ckptlab"]}
            # The fingerprint is a hash of the unmasked site, against which a guessed secret could be tested.
            description.pop("fingerprint", None)
            known = known._replace(
                marks=marks + ["unfinished"] * (not folder.table_file.exists()),
                changes=description["plan"]["changes"],
                command=shlex.join(["ckptlab", "run", "--from", name]),
                description=json.dumps(description),
            )
    software = pd.DataFrame([json.loads(text) for text in rows["software"].dropna().unique()])
    setting |= {_SOFTWARE_NAMES.get(key, key.capitalize()): _distinct(software[key]) for key in software.columns}
    return known._replace(setting=tuple((key, text) for key, text in setting.items() if text))


def _distinct(column: pd.Series[Any]) -> str:
    return "; ".join(map(str, column.dropna().unique()))


def _machine(site: dict[str, Any]) -> dict[str, str]:
    partitions = site["partitions"]
    return {
        "Nodes": "; ".join(
            f"{counted(each['nodes'], 'node')} of {counted(each['cores_per_node'], 'core')} "
            f"and {format_bytes(each['memory_per_node'])}"
            for each in partitions
        ),
        "Scheduler": site["scheduler"],
        "Modules": ", ".join(dict.fromkeys(module for each in partitions for module in each["modules"])),
    }
