"""Arguments that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer


class Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"


class Timing(StrEnum):
    durable = "durable"
    close = "close"


DEFAULT_RESULTS = Path("results")


def name_of_site(name_or_path: str | None) -> str | None:
    """The name under which a site's results are stored."""
    if name_or_path is None or not Path(name_or_path).is_file():
        return name_or_path
    from ckptlab.site.loading import load_site

    return load_site(name_or_path).name


StudyArgument = Annotated[str, typer.Argument(metavar="STUDY", help="A shipped study's name, or a YAML file.")]
RunsArgument = Annotated[
    list[str] | None, typer.Argument(metavar="[RUN]...", help="A run's name, or a part of it that is unique.")
]
ResultsOption = Annotated[Path, typer.Option("--results", metavar="DIR", help="The results folder.")]
FormatOption = Annotated[Format, typer.Option("--format", case_sensitive=False, help="How to print.")]
TimingOption = Annotated[Timing, typer.Option(help="Time writes until flushed, or only until close returned.")]
SiteOption = Annotated[str, typer.Option("--site", help="local, a name in sites/, or a site file.")]
SiteFilterOption = Annotated[
    str | None, typer.Option("--site", callback=name_of_site, help="Only this site: a name, or a site file.")
]
StudyFilterOption = Annotated[str | None, typer.Option("--study", help="Only this study's runs.")]
SinceOption = Annotated[
    str | None, typer.Option(metavar="DATE", help="Pool all runs from this date or time on (ISO 8601, UTC).")
]
UntilOption = Annotated[
    str | None, typer.Option(metavar="DATE", help="Pool all runs up to and including this date or time.")
]
PartitionOption = Annotated[
    list[str] | None, typer.Option("--partition", help="Repeat for several. Default: the site's first.")
]
ScratchOption = Annotated[
    list[Path] | None,
    typer.Option("--scratch", metavar="DIR", help="Where to write. Repeat for several. Default: the site's first."),
]
SetOption = Annotated[list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Overrides a study key.")]
QueueOption = Annotated[bool, typer.Option("--queue", help="Submit launches even from inside an allocation.")]
YesOption = Annotated[bool, typer.Option("--yes", help="Start a load on a shared cluster without asking.")]
MaxNodesOption = Annotated[int | None, typer.Option(min=1, help="Shrink the study to this many nodes.")]
MaxScratchOption = Annotated[
    str | None,
    typer.Option(metavar="SIZE", help="Shrink the study to this much scratch space, such as 500GiB."),
]
