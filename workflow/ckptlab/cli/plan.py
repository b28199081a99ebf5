"""`ckptlab plan`."""

from operator import itemgetter
from typing import TYPE_CHECKING, Annotated

import typer

from ckptlab.cli.interference import describe_load
from ckptlab.cli.options import (
    Format,
    FormatOption,
    MaxNodesOption,
    MaxScratchOption,
    PartitionOption,
    ScratchOption,
    SetOption,
    SiteOption,
    StudyArgument,
)
from ckptlab.cli.output import Columns, note, print_rows
from ckptlab.errors import UserError
from ckptlab.units import counted, format_bytes, format_seconds

if TYPE_CHECKING:
    from ckptlab.study.plan import Plan


def plan(
    study: StudyArgument,
    site: SiteOption = "local",
    partition: PartitionOption = None,
    scratch: ScratchOption = None,
    overrides: SetOption = None,
    full_scale: Annotated[
        bool, typer.Option("--full-scale", help="As written, whether or not the site could run it.")
    ] = False,
    max_nodes: MaxNodesOption = None,
    max_scratch: MaxScratchOption = None,
    form: FormatOption = Format.table,
) -> None:
    """Show what a study would run, and what it would cost."""
    from functools import cache

    from ckptlab.execution.request import make_request
    from ckptlab.study.loading import load_study
    from ckptlab.study.planning import full_scale_plan, make_plan
    from ckptlab.study.totals import plan_rows

    if full_scale and (max_nodes or max_scratch):
        raise UserError("--full-scale does not go with --max-nodes or --max-scratch, which shrink a study.")
    request = make_request(
        load_study(study, overrides or ()), site, partition or (), scratch or (), max_nodes, max_scratch
    )
    planned = full_scale_plan(request) if full_scale else make_plan(request)
    size = cache(format_bytes)
    several = {"partition": planned.site.partitions, "scratch": planned.site.scratch}
    columns: Columns = {
        **{key: itemgetter(key) for key, places in several.items() if len(places) > 1},
        **{key: itemgetter(key) for key in ("point", "method")},
        "mode": lambda row: planned.study.simulation and row["mode"],
        "condition": itemgetter("condition"),
        "load": lambda row: row.get("load"),
        **{key: itemgetter(key) for key in ("ranks", "nodes")},
        "size": lambda row: size(row["bytes"]),
        "a rank": lambda row: size(row["bytes_per_rank"]),
        "row": lambda row: size(row["row_bytes"]) if "row_bytes" in row else None,
        "files": itemgetter("files"),
        "index files": lambda row: row["index_files"] or None,
        "node-hours": lambda row: f"{row['node_hours']:.3g}",
    }
    print_rows(list(plan_rows(planned)), form, columns)
    (print if form == Format.table else note)("\n" + describe(planned))


def describe(planned: Plan) -> str:
    from ckptlab.study.totals import totals

    cost = totals(planned)
    lines = [
        f"{planned.study.name} on {planned.site.name}: {counted(planned.study.rounds, 'round')} in "
        f"{counted(planned.launch_count, 'launch')}, on up to {counted(cost.most_nodes, 'node')}.",
        f"Writes {format_bytes(cost.bytes_written)} and reads {format_bytes(cost.bytes_read)}, "
        f"with a peak of {format_bytes(cost.peak_scratch)} in scratch.",
        f"Estimated: {format_seconds(cost.seconds)} and {cost.node_hours:.3g} node-hours, apart from any queue.",
    ]
    if planned.study.loads:
        lines.insert(2, describe_load(planned))
    if planned.changes:
        lines += ["Shrunk to fit:", *(f"  {change}" for change in planned.changes)]
    return "\n".join(lines)
