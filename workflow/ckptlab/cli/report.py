"""`ckptlab report`."""

from pathlib import Path
from typing import Annotated

import typer

from ckptlab.cli.claims import PapersArgument, RunFilterOption
from ckptlab.cli.options import DEFAULT_RESULTS, ResultsOption, SiteFilterOption, Timing, TimingOption
from ckptlab.cli.output import note
from ckptlab.errors import UserError
from ckptlab.units import counted


def report(
    names: PapersArgument = None,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE")] = Path("report.html"),
    figures: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Also write each figure there as SVG, PDF, PNG and CSV.")
    ] = None,
    site: SiteFilterOption = None,
    runs: RunFilterOption = None,
    timing: TimingOption = Timing.durable,
    results: ResultsOption = DEFAULT_RESULTS,
) -> None:
    """Write one HTML file that opens offline: verdicts, figures, the machine, and how to repeat it.

    Without PAPER: every paper that has runs, and the newest run of each other study.
    """
    from ckptlab.report.content import gather
    from ckptlab.report.page import render
    from ckptlab.report.pictures import RENDERER_UNAVAILABLE, can_render, export
    from ckptlab.storage import replacing

    if output.is_dir():
        raise UserError(f"--output {output} is a folder. Give a file, such as {output / 'report.html'}.")
    content = gather(results, names or (), site, runs or (), timing.value)
    for problem in content.problems:
        note(problem)
    page = render(content)
    with replacing(output) as temporary:
        temporary.write_text(page, encoding="utf-8")
    print(output)
    if content.pictures and not can_render():
        note(f"{RENDERER_UNAVAILABLE} The report has everything else.")
    if figures:
        for picture in content.pictures:
            export(picture, figures)
        formats = "SVG, PDF, PNG and CSV" if can_render() else "CSV and Vega-Lite JSON only"
        note(f"{counted(len(content.pictures), 'figure')} in {figures}, each as {formats}.")
