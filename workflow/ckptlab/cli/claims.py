"""`ckptlab claims`."""

import shlex
import sys
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from textwrap import TextWrapper
from typing import TYPE_CHECKING, Annotated

import typer

from ckptlab.cli.options import (
    DEFAULT_RESULTS,
    Format,
    FormatOption,
    ResultsOption,
    SiteFilterOption,
    Timing,
    TimingOption,
)
from ckptlab.cli.output import exit_on_read_errors, note, print_rows
from ckptlab.results.plain_rows import Row, records

if TYPE_CHECKING:
    from collections.abc import Sequence

    from ckptlab.papers.evidence import Evidence
    from ckptlab.papers.paper import Paper

PapersArgument = Annotated[
    list[str] | None,
    typer.Argument(metavar="[PAPER]...", help="A paper's name or YAML file. Default: the shipped ones and papers/."),
]
RunFilterOption = Annotated[
    list[str] | None, typer.Option("--run", metavar="RUN", help="Go by this run alone. Repeat for several.")
]
_WIDTH, _INDENT = 120, 16


def claims(
    names: PapersArgument = None,
    site: SiteFilterOption = None,
    runs: RunFilterOption = None,
    timing: TimingOption = Timing.durable,
    results: ResultsOption = DEFAULT_RESULTS,
    form: FormatOption = Format.table,
) -> None:
    """Say, claim by claim, whether a paper's results hold in yours."""
    from ckptlab.papers.evidence import load_evidence
    from ckptlab.papers.loading import load_papers

    papers = load_papers(names or ())
    if not results.is_dir():
        note(f"There is no results folder {results}. Choose one with --results.")
    evidence = load_evidence(results, papers, site, runs or ())
    print_verdicts(papers, evidence, results, form, timing)
    exit_on_read_errors(evidence.problems)


def print_verdicts(
    papers: Sequence[Paper], evidence: Evidence, results: Path, form: Format, timing: Timing = Timing.durable
) -> None:
    from ckptlab.analysis.claims.verdicts import verdicts
    from ckptlab.charts import claim_wording

    for problem in evidence.problems:
        note(problem)
    frame = verdicts(evidence.table, papers, evidence.records, timing.value)
    if results != DEFAULT_RESULTS:
        frame["command"] += f" --results {shlex.quote(str(results))}"
    rows = records(frame)
    if form != Format.table:
        print_rows(rows, form, {})
        return
    titles = {paper.name: paper.title for paper in papers}
    for _, group in groupby(rows, itemgetter("paper", "site", "partition", "scratch")):
        here = list(group)
        where = claim_wording.place(here[0])
        _say(f"{here[0]['paper']}: {titles[here[0]['paper']]}")
        _say(f"{f'On {where}' if where else 'Nothing has been run'}: {claim_wording.tally(here)}.")
        for run in dict.fromkeys(row["run"] for row in sorted(here, key=lambda row: row["run"] is None)):
            print()
            _say(f"From run {run}" if run else "From no run")
            for row in here:
                if row["run"] == run:
                    _print_claim(row)
        print()
    _say(
        "Of a claim's comparisons, the one that decides is shown. A verdict's interval is 97.5 % or wider, to allow "
        "for the others and for earlier runs. A trend so far has a 95 % interval, and neither confirms nor refutes."
    )


def _print_claim(row: Row) -> None:
    from ckptlab.charts import claim_wording

    _say(f"{row['verdict']:<13} {row['claim']}: {row['says']}", 2, _INDENT)
    for line in filter(None, [claim_wording.finding(row), row["detail"]]):
        _say(line, _INDENT, _INDENT)
    if row["command"]:
        # Never wrapped, so that it can be pasted.
        print(" " * _INDENT + _printable(row["command"]))


def _say(text: str, first: int = 0, later: int = 0) -> None:
    wrapper = TextWrapper(_WIDTH, " " * first, " " * later, break_on_hyphens=False, break_long_words=False)
    print(wrapper.fill(_printable(text)))


def _printable(text: str) -> str:
    encoding = sys.stdout.encoding or "utf-8"
    text = text.encode(encoding, "replace").decode(encoding)
    return "".join(each if each.isprintable() else " " for each in text)
