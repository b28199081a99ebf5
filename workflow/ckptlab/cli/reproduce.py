"""`ckptlab reproduce`."""

from typing import Annotated

import typer

from ckptlab.cli.claims import print_verdicts
from ckptlab.cli.interference import confirm_load
from ckptlab.cli.options import (
    DEFAULT_RESULTS,
    Format,
    FormatOption,
    MaxNodesOption,
    MaxScratchOption,
    PartitionOption,
    QueueOption,
    ResultsOption,
    ScratchOption,
    SiteOption,
    YesOption,
)
from ckptlab.cli.output import exit_on_read_errors, note
from ckptlab.cli.plan import describe
from ckptlab.cli.run import measure
from ckptlab.errors import UserError, suggestion
from ckptlab.units import counted, format_seconds


def reproduce(
    name: Annotated[str, typer.Argument(metavar="PAPER", help="A paper's name, or a YAML file.")],
    only: Annotated[list[str] | None, typer.Option("--study", help="Only this study. Repeat for several.")] = None,
    site: SiteOption = "local",
    partition: PartitionOption = None,
    scratch: ScratchOption = None,
    overrides: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Overrides a key of every study.")
    ] = None,
    max_nodes: MaxNodesOption = None,
    max_scratch: MaxScratchOption = None,
    new: Annotated[bool, typer.Option("--new", help="Run every study again, even those already finished.")] = False,
    queue: QueueOption = False,
    plan_only: Annotated[bool, typer.Option("--plan", help="Say what it would cost, and run nothing.")] = False,
    yes: YesOption = False,
    results: ResultsOption = DEFAULT_RESULTS,
    form: FormatOption = Format.table,
) -> None:
    """Run all of a paper's studies, fitted to the site, and judge its claims."""
    from ckptlab.execution.request import make_request
    from ckptlab.execution.session import finished_run, plan_ahead
    from ckptlab.papers.evidence import load_evidence
    from ckptlab.papers.loading import load_paper
    from ckptlab.results.table import load_runs
    from ckptlab.study.totals import totals

    paper = load_paper(name)
    studies = {study.name: study for study in load_paper(name, overrides or ()).designs.values()}
    if not studies:
        raise UserError(f"{paper.name} has no claim or figure with a study, so there is nothing to run.")
    for wanted in set(only or ()) - studies.keys():
        raise UserError(f"{paper.name} has no study '{wanted}'. {suggestion(wanted, studies)}")
    requests = [
        make_request(study, site, partition or (), scratch or (), max_nodes, max_scratch, use_allocation=not queue)
        for study in studies.values()
        if not only or study.name in only
    ]
    finished = [None if new else finished_run(request, results) for request in requests]
    pending = [request for request, run in zip(requests, finished, strict=True) if run is None]
    # Every study is planned before any runs, so that a refusal costs no node-hour.
    plans = [plan_ahead(request, results, resume=not new)[1] for request in pending]

    for run in filter(None, finished):
        note(f"Run {run.name} is finished, and is not repeated. --new would repeat it.")
    if plan_only:
        note("".join(f"{describe(plan)}\n\n" for plan in plans).removesuffix("\n"))
    if costs := [totals(plan) for plan in plans]:
        note(
            f"To run for {paper.name}: {', '.join(plan.study.name for plan in plans)}. Estimated in all: "
            f"{format_seconds(sum(cost.seconds for cost in costs))} and "
            f"{sum(cost.node_hours for cost in costs):.3g} node-hours, apart from any queue."
        )
    if plan_only:
        return
    confirm_load(plans, yes)
    statuses = [load_runs([run for run in finished if run], ["status"]).table["status"]]
    for number, request in enumerate(pending, start=1):
        note(f"\nStudy {number} of {len(pending)}")
        statuses.append(measure(request, results, resume=not new)["status"])
    note("")
    evidence = load_evidence(results, [paper], requests[0].site.name)
    print_verdicts([paper], evidence, results, form)
    if failed := sum(int((each == "failed").sum()) for each in statuses):
        note(f"{counted(failed, 'measurement')} failed. `ckptlab compare` gives the reasons.")
        raise typer.Exit(1)
    exit_on_read_errors(evidence.problems)
