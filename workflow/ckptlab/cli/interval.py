"""`ckptlab interval`."""

from collections.abc import Callable
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import typer

from ckptlab.analysis.checkpoint_interval import Costs, Simulation, Weibull, optima
from ckptlab.charts.durability import describe_durability
from ckptlab.cli.compare import chosen_measurements
from ckptlab.cli.option_rules import exclude, require, weibull_option
from ckptlab.cli.options import (
    DEFAULT_RESULTS,
    Format,
    FormatOption,
    ResultsOption,
    RunsArgument,
    SiteFilterOption,
    StudyFilterOption,
)
from ckptlab.cli.output import Columns, note, print_rows
from ckptlab.errors import UserError
from ckptlab.results.plain_rows import Row, records
from ckptlab.site.storage_classes import get_storage_class
from ckptlab.units import counted, duration_option, format_seconds, size_option

if TYPE_CHECKING:
    import pandas as pd

    from ckptlab.analysis.checkpoint_costs import Wanted

# Far beyond any machine, and far inside what floating point can hold.
_MOST = 10**9
_DESCRIBED = ["run", "site", "partition", "scratch", "study", "origin", "point", "options", "method", "mode"]
_DESCRIBED += ["ranks", "bytes", "rounds", "allocations", "failed", "oversubscribed", "emulated"]


class _Times(NamedTuple):
    costs: Costs
    extremes: list[Costs]
    # Columns for every row, and sentences for the reader.
    facts: dict[str, Any]
    notes: list[str]


def _time_option(text: str) -> Any:
    return typer.Option(metavar="TIME", help=text)


def interval(
    names: RunsArgument = None,
    checkpoint: Annotated[str | None, _time_option("Until a checkpoint is durable. Default: measured.")] = None,
    stall: Annotated[str | None, _time_option("How much of it the computation waits. Default: all.")] = None,
    alpha: Annotated[float | None, typer.Option(help="The stall as a share of --checkpoint, 0 to 1.")] = None,
    restart: Annotated[str | None, _time_option("From a failure to computing. Default: measured.")] = None,
    mtbf: Annotated[str | None, _time_option("Mean time between failures of the whole job.")] = None,
    nodes: Annotated[int | None, typer.Option(min=1, max=_MOST, help="The job's nodes. Default: measured.")] = None,
    node_lifetime: Annotated[str | None, _time_option("A node's Weibull scale. Default: Thomine's 4y.")] = None,
    shape: Annotated[float | None, typer.Option(help="Its Weibull shape. Default: Thomine's 0.78.")] = None,
    run_time: Annotated[str | None, _time_option("Computation in one run. Adds Thomine's model.")] = None,
    runs: Annotated[int | None, typer.Option(min=1, max=_MOST, help="Runs in the simulation. Default: 1.")] = None,
    crash_probability: Annotated[
        float | None, typer.Option(help="Of a crash in the whole simulation, instead of --mtbf or --nodes.")
    ] = None,
    equation_5: Annotated[
        float | None,
        typer.Option(metavar="S", help="Print only when one of --nodes new nodes has failed with probability S."),
    ] = None,
    site: SiteFilterOption = None,
    study: StudyFilterOption = None,
    partition: Annotated[str | None, typer.Option(help="Only this partition.")] = None,
    scratch: Annotated[str | None, typer.Option(metavar="DIR", help="Only this scratch folder.")] = None,
    method: Annotated[str | None, typer.Option(help="Default: the lowest mean time.")] = None,
    mode: Annotated[str | None, typer.Option(help="blocking, async or staged. Default: blocking if measured.")] = None,
    ranks: Annotated[int | None, typer.Option(min=1, max=_MOST, help="The job's ranks. Default: measured.")] = None,
    size: Annotated[str | None, typer.Option(help="The job's whole checkpoint. Default: as measured per node.")] = None,
    results: ResultsOption = DEFAULT_RESULTS,
    form: FormatOption = Format.table,
) -> None:
    """Give the best time between checkpoints, and the expected waste.

    Write times like 120s, 30min, 24h or 4y. Without --checkpoint they come from measurements: from RUN, or
    the newest run of each study, at the point nearest to --ranks, --size or --nodes, or else the largest.
    They are scaled to those options by a factor of at most 10.
    """
    typed = {"--checkpoint": checkpoint, "--stall": stall, "--alpha": alpha}
    thomine = {"--run-time": run_time, "--runs": runs, "--crash-probability": crash_probability}
    folder = None if results == DEFAULT_RESULTS else results
    choosing: dict[str, object] = {"RUN": names or None, "--results": folder, "--site": site}
    choosing |= {"--study": study, "--partition": partition, "--scratch": scratch}
    choosing |= {"--method": method, "--mode": mode, "--ranks": ranks, "--size": size}
    advising = {**typed, "--restart": restart, "--mtbf": mtbf, **thomine, **choosing}
    exclude({"--equation-5": equation_5}, advising, "equation 5 is for new nodes, and advice never uses it")
    exclude(typed, choosing, "the times are either typed or measured")
    exclude({"--stall": stall}, {"--alpha": alpha}, "both set the stall")
    # With measured times, --nodes also sets the scale, so it may accompany a typed failure rate.
    law = {"--nodes": None if checkpoint is None else nodes, "--node-lifetime": node_lifetime, "--shape": shape}
    exclude({"--mtbf": mtbf}, law, "both set the failure rate")
    exclude({"--crash-probability": crash_probability}, {"--mtbf": mtbf, **law}, "both set the failure rate")
    require(typed, "--checkpoint")
    require(thomine, "--run-time")
    require({"--equation-5": equation_5, "--nodes": nodes}, "--nodes")

    weibull, weibull_note = weibull_option(node_lifetime, shape)
    if equation_5 is not None and nodes:
        _print_equation_5(weibull, weibull_note, nodes, _probability("--equation-5", equation_5), form)
        return

    simulation = None if run_time is None else Simulation(duration_option("--run-time", run_time), runs or 1)
    restart_seconds = None if restart is None else duration_option("--restart", restart, may_be_zero=True)
    if checkpoint is not None:
        times = _typed_times(checkpoint, stall, alpha, restart_seconds)
    else:
        from ckptlab.analysis.checkpoint_costs import Wanted

        wanted = Wanted(partition, scratch, mode, method, ranks, size_option("--size", size), nodes)
        uses_node_failures = mtbf is None and crash_probability is None
        times = _measured_times(_table(results, names, site, study), wanted, restart_seconds, uses_node_failures)

    if mtbf is not None:
        seconds, source = duration_option("--mtbf", mtbf), "as typed."
    elif simulation and crash_probability is not None:
        seconds = simulation.mtbf(_probability("--crash-probability", crash_probability))
        source = f"which gives a crash probability of {crash_probability:g} over the simulation."
    elif nodes := nodes or times.facts.get("nodes"):
        seconds, source = weibull.mtbf(nodes), f"for {counted(nodes, 'node')} in steady state. {weibull_note}"
    else:
        raise UserError("The failure rate is missing. Give --mtbf or --nodes.")
    _print_optima(times, simulation, {"mtbf_seconds": seconds, "nodes": nodes}, source, form)


def _probability(option: str, value: float) -> float:
    if not 1 / _MOST <= value < 1:
        raise UserError(f"{option} is {value:g}, but must be at least {1 / _MOST:g} and below 1.")
    return value


def _typed_times(checkpoint: str, stall: str | None, alpha: float | None, restart: float | None) -> _Times:
    durable = stalled = duration_option("--checkpoint", checkpoint)
    if alpha is not None:
        if not 0 <= alpha <= 1:
            raise UserError(f"--alpha is {alpha:g}, but must be from 0 to 1.")
        stalled = alpha * durable
    if stall is not None and (stalled := duration_option("--stall", stall, may_be_zero=True)) > durable:
        raise UserError(f"--stall is {stall}, but is a part of --checkpoint, which is only {checkpoint}.")
    notes = ["The waste leaves out the restart: give --restart."] if restart is None else []
    return _Times(Costs(stalled, durable, restart or 0.0), [], {}, notes)


def _table(results: Path, names: list[str] | None, site: str | None, study: str | None) -> pd.DataFrame:
    from ckptlab.results.run_folder import run_folders
    from ckptlab.results.selection import Selection

    if not run_folders(results):
        raise UserError(f"There are no runs in {results}. Type --checkpoint, or try `ckptlab run quickstart`.")
    return chosen_measurements(Selection(results, names or (), site, study))


def _measured_times(
    table: pd.DataFrame, wanted: Wanted, typed_restart: float | None, uses_node_failures: bool
) -> _Times:
    from ckptlab.analysis.checkpoint_costs import measured_costs, require_node_loss_tolerance
    from ckptlab.analysis.duration_scaling import Scale
    from ckptlab.analysis.mean_durations import Time
    from ckptlab.charts.checkpoint_costs import describe_source, list_cost_caveats
    from ckptlab.charts.wording import caveats

    measured = measured_costs(table, wanted)
    if uses_node_failures:
        require_node_loss_tolerance(measured, "give --mtbf")
    used = measured.summary if typed_restart is None else measured.summary.head(1)
    write, *reads = records(used)
    restart = (measured.restart or Time(0.0)) if typed_restart is None else Time(typed_restart)
    facts = {key: write[key] for key in _DESCRIBED}
    facts |= {"measured_nodes": write["nodes"], "extrapolated": measured.target.scale != Scale()}
    facts["restart_rounds"] = reads[0]["rounds"] if reads else None
    for stem, time in (("checkpoint", measured.durable), ("stall", measured.stall), ("restart", restart)):
        facts |= {f"{stem}_low": time.low, f"{stem}_high": time.high}
    tail = measured.tails["checkpoint"]
    facts |= {
        "nodes": measured.target.nodes,
        "planned_bytes": measured.target.size,
        "filesystem": measured.file_system_type,
        "storage_class": get_storage_class(measured.file_system_type),
        "measured_median_seconds": tail.median_seconds,
        "measured_max_seconds": tail.max_seconds,
        "outlier_rounds": tail.outlier_count,
    }

    notes = [describe_source(measured)]
    if extremes := measured.extremes(restart):
        notes.append("[Brackets] carry the measured 95 % intervals through; the failure rate counts as exact.")
    if reads:
        notes.append(f"The restart is only the read ({counted(reads[0]['rounds'], 'round')}), with no relaunch.")
    elif typed_restart is None:
        notes.append("No read was timed here, so the waste leaves out the restart: give --restart.")
    return _Times(measured.costs(restart), extremes, facts, notes + list_cost_caveats(measured) + caveats(used))


def _print_optima(times: _Times, simulation: Simulation | None, failures: Row, source: str, form: Format) -> None:
    costs, mtbf = times.costs, failures["mtbf_seconds"]
    shared = {"checkpoint_seconds": costs.durable, "stall_seconds": costs.stall}
    shared |= {"restart_seconds": costs.restart, **failures, **times.facts}
    rows = [row | shared for row in optima(costs, mtbf, simulation, times.extremes)]
    columns: Columns = {
        "model": itemgetter("model"),
        "interval": lambda row: _bracketed(row, "interval"),
        "start to start": lambda row: _bracketed(row, "period"),
        "per run": lambda row: row["checkpoints_per_run"] and f"{row['checkpoints_per_run']:.3g}",
        "waste": lambda row: _bracketed(row, "waste", lambda share: f"{100 * share:.3g} %"),
        "mind": itemgetter("regime"),
    }
    durability = describe_durability(times.facts.get("filesystem"))
    notes = [
        "The interval is the computation between two checkpoints; the waste is a share of wall time.",
        f"A failure every {format_seconds(mtbf)}, {source}",
        f"A checkpoint is {durability} after {_bracketed(shared, 'checkpoint')}.",
    ]
    if costs.background:
        notes.append(
            f"It costs only its stall, {_bracketed(shared, 'stall')}, but until it is complete the next cannot "
            "start and a failure falls back to the one before."
        )
    if costs.restart:
        notes.append(f"A restart takes {_bracketed(shared, 'restart')}.")
    notes += times.notes
    if simulation is None:
        notes.append("Thomine's model needs --run-time.")
    _print(rows, form, columns, notes)


def _print_equation_5(weibull: Weibull, source: str, nodes: int, probability: float, form: Format) -> None:
    row = {
        "nodes": nodes,
        "probability": probability,
        "equation_5_seconds": weibull.first_failure(nodes, probability),
        "mean_first_failure_seconds": weibull.mean_first_failure(nodes),
        "mtbf_seconds": weibull.mtbf(nodes),
    }
    columns: Columns = {
        "nodes": itemgetter("nodes"),
        "probability of failure": itemgetter("probability"),
        "equation 5": lambda row: format_seconds(row["equation_5_seconds"]),
        "mean first failure": lambda row: format_seconds(row["mean_first_failure_seconds"]),
        "steady-state MTBF": lambda row: format_seconds(row["mtbf_seconds"]),
    }
    caveat = "Equation 5 and the first failure assume that every node is new. Plan with the steady state."
    _print([row], form, columns, [source, caveat])


def _bracketed(row: Row, stem: str, show: Callable[[float], str] = format_seconds) -> str:
    value = show(row[stem] if stem in row else row[f"{stem}_seconds"])
    low, high = row.get(f"{stem}_low"), row.get(f"{stem}_high")
    return value if low is None or high is None else f"{value} [{show(low)}, {show(high)}]"


def _print(rows: list[dict[str, Any]], form: Format, columns: Columns, notes: list[str]) -> None:
    print_rows(rows, form, columns)
    if form == Format.table:
        print("", *notes, sep="\n")
    else:
        note("\n".join(notes))
