"""`ckptlab advise`."""

from enum import StrEnum
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ckptlab.cli.compare import format_history_dates, load_pooled_runs
from ckptlab.cli.interference import confirm_load
from ckptlab.cli.options import (
    DEFAULT_RESULTS,
    Format,
    FormatOption,
    ResultsOption,
    RunsArgument,
    SinceOption,
    StudyFilterOption,
    Timing,
    TimingOption,
    UntilOption,
    YesOption,
    name_of_site,
)
from ckptlab.cli.output import Columns, interval, note, print_rows
from ckptlab.errors import UserError
from ckptlab.results.plain_rows import Row, records
from ckptlab.units import GIB, format_bytes, size_option

if TYPE_CHECKING:
    import pandas as pd


class Operation(StrEnum):
    write = "write"
    read = "read"
    # The operation of imported rows that state none.
    transfer = "transfer"


def advise(
    names: RunsArgument = None,
    site: Annotated[
        str | None, typer.Option(help="Only this site: a name, or a file, which --confirm runs on.")
    ] = None,
    study: StudyFilterOption = None,
    since: SinceOption = None,
    until: UntilOption = None,
    ranks: Annotated[int | None, typer.Option(min=1, help="Only the point nearest to this many ranks.")] = None,
    size: Annotated[str | None, typer.Option(help="Only the point nearest to this checkpoint size.")] = None,
    operation: Annotated[Operation, typer.Option(help="What should be fast.")] = Operation.write,
    timing: TimingOption = Timing.durable,
    busy: Annotated[bool, typer.Option("--busy", help="For a busy file system: under each measured load.")] = False,
    confirm: Annotated[
        bool,
        typer.Option("--confirm", help="Measure each winner and its close rivals again, on fresh rounds."),
    ] = False,
    rounds: Annotated[int, typer.Option(min=2, max=10_000, help="How many fresh rounds.")] = 10,
    yes: YesOption = False,
    results: ResultsOption = DEFAULT_RESULTS,
    form: FormatOption = Format.table,
) -> None:
    """Name the method and settings with the lowest mean time at each measured size, if one is ahead for sure.

    Without RUN: from the newest run of each study at each place.
    Imported runs are pooled as one history, as are all runs between --since and --until.
    """
    from ckptlab.analysis import advice as analysis
    from ckptlab.analysis import interference
    from ckptlab.analysis.history import is_pooled_run, parse_time_window
    from ckptlab.charts.wording import caveats
    from ckptlab.results.selection import Selection

    size_bytes = size_option("--size", size)
    table = load_pooled_runs(
        Selection(results, names or (), name_of_site(site), study), parse_time_window(since, until)
    )
    if confirm and any(map(is_pooled_run, table["run"].unique())):
        raise UserError("--confirm repeats the study of one run, so it cannot go with a history of several runs.")
    surroundings = interference.busy if busy else interference.quiet
    if (table := surroundings(table)).empty:
        raise UserError(
            "No checkpoint of these runs ran under a load. Try `ckptlab run interference`."
            if busy
            else "These runs timed no checkpoint alone."
        )
    if not (is_selected := table["operation"] == operation.value).any():
        hint = " For rows that state no operation, use --operation transfer." * bool(
            (table["operation"] == "transfer").any()
        )
        raise UserError(f"These runs timed no {operation.value}s.{hint}")
    table = table[is_selected]
    if (advice := analysis.advise(table, timing.value)).empty:
        raise UserError("These rows have no duration or bandwidth to compare.")
    if (advice := analysis.nearest(advice, ranks, size_bytes)).empty:
        raise UserError("These runs do not record what --ranks or --size asks for. Leave it out.")
    advice = analysis.mark_extrapolation(advice, ranks, size_bytes)
    if confirm:
        fresh = _measure_again(advice, table, site, rounds, results, yes)
        advice = analysis.confirmed(advice, surroundings(fresh), timing.value)

    columns: Columns = {
        **{
            key: itemgetter(key)
            for key in ("study", "site", "partition", "scratch", "stream", "mode")
            if advice[key].nunique() > 1
        },
        "point": itemgetter("point"),
        "load": itemgetter("load"),
        "ranks": itemgetter("ranks"),
        "size": lambda row: row["bytes"] and format_bytes(row["bytes"]),
        "lowest mean": itemgetter("method"),
        "mean seconds": lambda row: row["mean_seconds"] and f"{row['mean_seconds']:.3g}",
        "typical GiB/s": lambda row: interval(row, "bandwidth_bytes_per_s", "bandwidth", GIB),
        "cache": itemgetter("cache_state"),
        **{key: itemgetter(key) for key in ("rounds", "allocations")},
        "dates": format_history_dates,
        "advice": _format_verdict,
        "fresh rounds": _fresh_verdict,
    }
    print_rows(records(advice), form, columns)
    for caveat in caveats(advice) if form == Format.table else ():
        print(caveat)


def _format_verdict(row: Row) -> str:
    if row["method"] is None:
        return f"no method worked: {row['reason']}"
    if row["runner_up"] is None:
        findings = ["no other method was measured"]
    elif row["tied_with"]:
        findings = [f"cannot be told apart from {row['tied_with']}"]
    else:
        findings = [_format_lead(row)]
    if row["failed"]:
        findings.append(f"it failed in {row['failed']} of its rounds")
    if row["has_period_mismatch"]:
        findings.append("the methods were measured in different periods")
    if row["cache_state"] == "warm":
        findings.append("some reads came from a cache")
    if (factor := row["extrapolation_factor"]) > 1:
        reason = "too far to extrapolate: " if row["is_extrapolated"] else "extrapolated: "
        findings.append(f"{reason}the nearest measured point differs from the request by a factor of {factor:,.3g}")
    return (f"use {row['method']}: " if row["decided"] else "undecided: ") + "; ".join(findings)


def _format_lead(row: Row, prefix: str = "") -> str:
    from ckptlab.charts.wording import describe_scope

    scope = describe_scope(row[f"{prefix}speedup_allocations"])
    return f"{interval(row, f'{prefix}speedup')} times as fast as {row[f'{prefix}runner_up']}{scope}"


def _fresh_verdict(row: Row) -> str | None:
    if row.get("confirmed") is None:
        return None
    lead = _format_lead(row, "fresh_") if row["fresh_runner_up"] else ""
    if row["confirmed"]:
        return f"confirmed: {lead}"
    return f"not confirmed: {row['fresh_method']} led, {lead}" if row["fresh_runner_up"] else "not confirmed"


def _measure_again(
    advice: pd.DataFrame, table: pd.DataFrame, site: str | None, rounds: int, results: Path, yes: bool
) -> pd.DataFrame:
    import pandas as pd

    from ckptlab.analysis.effective_settings import merge_equivalent_variants
    from ckptlab.cli.run import measure
    from ckptlab.execution.repeating import find_run, stored_study
    from ckptlab.execution.request import make_request
    from ckptlab.execution.session import plan_ahead

    contested = advice[advice["runner_up"].notna()]
    if contested.empty:
        raise UserError("There is nothing to confirm: no point has two methods that worked.")
    variants = merge_equivalent_variants(table)
    requests = []
    for (run, site_name, partition, scratch), rows in contested.groupby(["run", "site", "partition", "scratch"]):
        tied = {label for labels in rows["tied_with"] for label in labels.split("; ")}
        is_contender = (variants["run"] == run) & variants["method"].isin({*rows["method"], *rows["runner_up"], *tied})
        contenders = set(variants.loc[is_contender, "requested_method"])
        again = stored_study(find_run(results, str(run))).rematch(
            contenders, set(rows["point"]), set(rows["load"]), rounds
        )
        # A confirmation needs several allocations, whatever layout the study had.
        again = again.model_copy(update={"rounds_per_launch": None})
        requests.append((str(run), make_request(again, site or str(site_name), [str(partition)], [Path(str(scratch))])))
    confirm_load([plan_ahead(request, results)[1] for _, request in requests], yes)
    tables = []
    for run, request in requests:
        note(f"Confirming on fresh rounds: {', '.join(variant.label for variant in request.study.methods)}")
        tables.append(measure(request, results).assign(confirms=run))
    return pd.concat(tables, ignore_index=True)
