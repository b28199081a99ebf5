"""`ckptlab regress`: the lasting changes in each series, and accepting them."""

from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ckptlab.cli.options import (
    DEFAULT_RESULTS,
    Format,
    FormatOption,
    ResultsOption,
    SiteFilterOption,
    StudyFilterOption,
)
from ckptlab.cli.output import Columns, exit_on_read_errors, note, print_rows, print_table
from ckptlab.errors import UserError
from ckptlab.results.plain_rows import records
from ckptlab.units import counted

if TYPE_CHECKING:
    import pandas as pd

_HEADINGS = {
    "failed": "Failing in the newest runs",
    "open": "Open regressions",
    "unconfirmed": "Unconfirmed: too new to be lasting, or with an interval that includes 0",
    "superseded": "Superseded: unresolved when the settings changed and the series stopped",
    "changed": "Changes of metrics that do not say which way is better",
    "reconfigured": "Changes of settings: each begins a new series, and is not a regression of the file system",
    "accepted": "Accepted",
    "recovered": "Regressions that have recovered",
    "recovery": "Recoveries: steps back toward the level before a regression",
    "improvement": "Improvements",
}


def regress(
    accept: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="Accept this change, or with `all` every open regression. May be repeated."),
    ] = None,
    why: Annotated[str | None, typer.Option("--note", metavar="TEXT", help="Why it is accepted.")] = None,
    threshold: Annotated[float, typer.Option(metavar="PERCENT", help="Ignore steps smaller than this.")] = 5,
    strict: Annotated[
        bool, typer.Option("--strict", help="Exit 1 for an unconfirmed or superseded change or an unfinished run too.")
    ] = False,
    site: SiteFilterOption = None,
    study: StudyFilterOption = None,
    results: ResultsOption = DEFAULT_RESULTS,
    form: FormatOption = Format.table,
) -> None:
    """Find lasting changes in the history of each series.

    Exits 1 while a regression is open, or a series' newest run has failed.
    """
    if not 1 <= threshold < 100:
        raise UserError(f"--threshold is {threshold:g}, but is a percentage from 1 to 99. For 10 %, write 10.")
    if accept and not (why or "").strip():
        raise UserError('--accept needs a reason, such as --note "fewer storage targets since the upgrade".')
    if why and not " ".join(why.split()).isprintable():
        raise UserError("--note has control characters, or bytes that are not UTF-8. Write it as plain text.")
    if why is not None and not accept:
        raise UserError("--note goes with --accept ID. `ckptlab regress` lists the ids.")

    from ckptlab.analysis.regressions import FINDINGS, NEEDED, STRICT_FINDINGS, changes, observations
    from ckptlab.results.acceptances import load_acceptances
    from ckptlab.results.history import load_history, unfinished_newest_runs

    table, unreadable = load_history(results, NEEDED, site=site, study=study)
    observed = observations(table)
    acceptances, damaged = load_acceptances(results)
    unfinished = unfinished_newest_runs(results, observed)
    for problem in [*unreadable, *damaged, *unfinished]:
        note(problem)
    if observed.empty:
        raise UserError(f"There is no history in {results}. Try `ckptlab run regression`, or `ckptlab import`.")
    found = changes(observed, acceptances, threshold / 100)
    if accept and why:
        _accept(found, accept, why.strip(), results)
        found = changes(observed, load_acceptances(results).acceptances, threshold / 100)

    if form == Format.table:
        _print_changes(found, observed)
    else:
        print_rows(records(found), form, {}, found.columns)
    # Accepting has succeeded, whatever else is open.
    if not accept:
        exit_on_read_errors([*unreadable, *damaged])
    doubts = unfinished or found["status"].isin(STRICT_FINDINGS).any()
    if not accept and (found["status"].isin(FINDINGS).any() or (strict and doubts)):
        raise typer.Exit(1)


def _accept(found: pd.DataFrame, wanted: list[str], why: str, results: Path) -> None:
    from ckptlab.analysis.regressions import ACCEPTABLE
    from ckptlab.results.acceptances import acceptance_of, store_acceptance

    statuses = dict(zip(found["id"], found["status"], strict=True))
    for name in wanted:
        if name != "all" and name not in statuses:
            raise UserError(
                f"--accept: there is no change '{name}'. An id changes if new runs move the change's time; "
                "`ckptlab regress` lists today's."
            )
        if name != "all" and statuses[name] not in [*ACCEPTABLE, "accepted"]:
            raise UserError(f"--accept: the status of {name} is {statuses[name]}, which needs no accepting.")
    chosen = found[found["id"].isin(wanted) | (found["status"] == "open") & ("all" in wanted)]
    if chosen.empty:
        note("No regression is open, so nothing was accepted.")
    for change in chosen.to_dict("records"):
        path = store_acceptance(results, acceptance_of(change, why))
        note(f"Accepted {change['id']}. To take that back, delete {path}.")


def _print_changes(found: pd.DataFrame, observed: pd.DataFrame) -> None:
    from ckptlab.analysis.change_points import LASTING_RUNS
    from ckptlab.charts.regressions import format_remarks, levels_text, quantity_name, series_labels, size_text

    columns: Columns = {
        "id": itemgetter("id"),
        "since": lambda row: row["time"][:10],
        "runs": itemgetter("runs_after"),
        "series": itemgetter("label"),
        "of": lambda row: quantity_name(row) if levels_text(row) else None,
        "change [95 %]": size_text,
        "levels": levels_text,
        "recovered": lambda row: row["recovered_time"] and row["recovered_time"][:10],
        "what changed": lambda row: "nothing that is recorded" if row["what_changed"] == "" else row["what_changed"],
        "reason": itemgetter("reason"),
        "remarks": format_remarks,
        "note": itemgetter("note"),
    }
    labelled = found.assign(label=found["series"].map(series_labels(observed)))
    for status, rows in labelled.groupby("status", sort=False):
        print(_HEADINGS[str(status)])
        print_table(records(rows), columns)
        print()
    lengths = observed.groupby("series")["value"].count()
    still_open = (found["status"] == "open").sum()
    verdict = counted(still_open, "open regression") if still_open else "No open regression"
    print(f"{verdict} in {len(lengths):,} series. The newest run is of {observed['time'].max():%Y-%m-%d %H:%M} UTC.")
    if short := (lengths < 2 * LASTING_RUNS).sum():
        print(f"A lasting change takes {2 * LASTING_RUNS} runs to show, and {short:,} of the series have fewer.")
    if superseded_count := (found["status"] == "superseded").sum():
        print(f"{counted(superseded_count, 'superseded change')} cannot be checked any more, and can be accepted.")
    if still_open or superseded_count:
        print('To accept one: ckptlab regress --accept ID --note "why"')
