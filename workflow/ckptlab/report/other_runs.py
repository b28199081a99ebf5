"""The runs that belong to no paper: which method was fastest in each."""

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from ckptlab.analysis.advice import advise
from ckptlab.analysis.groups import CONDITIONS, PLACE
from ckptlab.analysis.interference import quiet, slowdowns
from ckptlab.analysis.samples import Timing, transfers
from ckptlab.analysis.scaling import scaling
from ckptlab.analysis.summary import summarise
from ckptlab.charts.interference import matrix
from ckptlab.charts.scaling import bandwidth
from ckptlab.charts.style import method_styles
from ckptlab.charts.wording import caveats, headline
from ckptlab.report.pictures import Picture
from ckptlab.results.index import load_index, load_indexed
from ckptlab.results.run_folder import run_folders
from ckptlab.results.run_names import full_name, resolve_directory_name
from ckptlab.results.selection import newest_runs
from ckptlab.results.table import LoadedTable
from ckptlab.storage import slug

MOST_RUNS = 12
WIDTH = 600


class OtherRun(NamedTuple):
    name: str
    study: str
    findings: list[str]
    pictures: list[Picture]


def load_other_runs(
    results: Path, papers_studies: Collection[str], site: str | None, names: Sequence[str]
) -> tuple[LoadedTable, int]:
    """The newest of each study at each place, or those named; and how many more there are."""
    index, problems = load_index(results)
    if names:
        directories = {run.name: run.path.name for run in run_folders(results)}
        run_names = [full_name(resolve_directory_name(results, name), directories) for name in names]
        index = index[index["folder"].isin([directories[name] for name in run_names])]
    index = index[(index["origin"] == "measured") & ~index["study"].isin(papers_studies)]
    index = index if site is None else index[index["site"] == site]
    runs = (index if names else newest_runs(index)).sort_values("time", ascending=False)["run"].unique()
    table, unreadable = load_indexed(results, index[index["run"].isin(runs[:MOST_RUNS])])
    return LoadedTable(table, problems + unreadable), len(runs[MOST_RUNS:])


def other_run(rows: pd.DataFrame, timing: Timing) -> OtherRun:
    name = str(rows["run"].iloc[0])
    findings, pictures = [], []
    writes = quiet(transfers(rows))
    writes = writes[writes["operation"] == "write"]
    varying = [key for key in (*PLACE, *CONDITIONS) if writes[key].nunique() > 1]
    for _, case in writes.groupby([*PLACE, *CONDITIONS], dropna=False):
        which = "".join(f"{key.capitalize()} {case[key].iloc[0]}. " for key in varying)
        findings.append(which + headline(advise(case, timing)))
        for label, sweep in scaling(case, timing).groupby("sweep", sort=False):
            chart = bandwidth(sweep, method_styles(writes["method"].unique())).properties(width=WIDTH)
            pictures.append(Picture("", f"{which}{label}", " ".join(caveats(sweep)), chart, sweep))
    pictures += _under_load(rows, timing)
    for number, picture in enumerate(pictures, start=1):
        picture.name = f"{slug(name)}-{number}"
    if writes.empty:
        findings.append("It timed no write. `ckptlab compare` shows what it measured.")
    return OtherRun(name, str(rows["study"].iloc[0]), findings, pictures)


def _under_load(rows: pd.DataFrame, timing: Timing) -> Iterator[Picture]:
    if not rows["load"].notna().any():
        return
    caption = " ".join(caveats(summarise(transfers(rows), timing)))
    for _, scene in slowdowns(rows, timing).groupby([*PLACE, "point", "stream", "mode"], dropna=False):
        yield Picture(
            "",
            f"Slowdown under load at {scene['point'].iloc[0]}",
            caption,
            matrix(scene).properties(width=WIDTH),
            scene,
        )
