"""`ckptlab simulate`."""

import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from operator import itemgetter
from pathlib import Path
from typing import Annotated, Any

import typer

from ckptlab.analysis.checkpoint_interval import Weibull
from ckptlab.cli import simulate_options as parse
from ckptlab.cli.option_rules import exclude, require, weibull_option
from ckptlab.cli.options import DEFAULT_RESULTS, Format, FormatOption, ResultsOption, SiteFilterOption
from ckptlab.cli.output import note, print_rows, print_table
from ckptlab.errors import UserError
from ckptlab.results.plain_rows import records
from ckptlab.simulator.settings import Settings
from ckptlab.units import duration_option

_MOST_JOBS = 5_000_000
# Beyond this a replay is slow, and has so many failures that a few seeds do.
_MANY_JOBS = 50_000
# A login node has many cores, and many users.
_DEFAULT_WORKERS = 8
Text = str | None


def _option(metavar: str, text: str, *names: str, **limits: Any) -> Any:
    return typer.Option(*names, metavar=metavar, help=text, show_default=False, **limits)


def simulate(
    trace: Annotated[
        Path | None, typer.Argument(metavar="[TRACE]", help="An SWF file, or sacct's output. Default: built in.")
    ] = None,
    policy: Annotated[list[str] | None, _option("NAME", "Repeat for several. Default: all.")] = None,
    seeds: Annotated[Text, _option("LIST", "Like 7 or 1,5,9. Default: 1-10; 1-3 if huge.", "--seeds", "--seed")] = None,
    jobs: Annotated[int | None, _option("N", "Only the first N. Built in: 300.", min=1, max=_MOST_JOBS)] = None,
    cores_per_node: Annotated[int | None, _option("N", "Default: from the trace.", min=1, max=10**6)] = None,
    columns: Annotated[Text, _option("LIST", "sacct's --format, if the file has no header.")] = None,
    size: Annotated[str, _option("SIZE", "A node's checkpoint, or darshan. Default: 96GiB.", "--size")] = "96GiB",
    ranks_per_node: Annotated[int | None, _option("N", "In the Darshan logs.", min=1, max=10**6)] = None,
    final_checkpoint: Annotated[bool, typer.Option(help="Whether jobs end with a checkpoint.")] = True,
    capacity: Annotated[Text, _option("RATE", "Of the file system, like 200GiB/s, or fitted.")] = None,
    congestion: Annotated[Text, _option("SHARE", "The capacity that Young/Daly would use this much of.")] = None,
    node_bandwidth: Annotated[Text, _option("RATE", "The most for a node. Default: fitted, or 1GiB/s.")] = None,
    loss: Annotated[Text, _option("SHARE", "Capacity lost under contention. Default: fitted, or 0.")] = None,
    pattern: Annotated[list[str] | None, _option("NAME:SPEED:LOSS", "Repeat for several. Default: fitted.")] = None,
    fit: Annotated[bool, typer.Option(help="Whether to fit the file system to the results.")] = True,
    load: Annotated[Text, _option("WHAT", "Other traffic: 30%, 20GiB/s, a CSV file, or darshan.")] = None,
    load_bursts: Annotated[Text, _option("TIME", "Turns that load on and off, for about this long.")] = None,
    failures: Annotated[str, _option("WHAT", "weibull (the default), exponential, or a CSV log.")] = "weibull",
    node_lifetime: Annotated[Text, _option("TIME", "The Weibull scale, or the mean. Default: Thomine's.")] = None,
    shape: Annotated[float | None, _option("K", "The Weibull shape. Default: Thomine's 0.78.")] = None,
    failure_system: Annotated[Text, _option("NAME", "Only this value of the log's column `system`.")] = None,
    machine_nodes: Annotated[
        int | None, _option("N", "The machine's. Default: the trace's peak.", min=1, max=10**9)
    ] = None,
    relaunch: Annotated[str, _option("TIME", "From a failure until the read starts. Default: 0.")] = "0",
    period: Annotated[str, _option("TIME", "The interval of the policy `fixed`. Default: 1h.")] = "1h",
    copy_bandwidth: Annotated[str, _option("RATE", "A node's, for `thomine`. Default: 10GiB/s.")] = "10GiB/s",
    workers: Annotated[int | None, _option("N", "Processes. Default: one a core, up to 8.", min=1, max=256)] = None,
    site: SiteFilterOption = None,
    partition: Annotated[Text, typer.Option(help="Fit only this partition.")] = None,
    scratch: Annotated[Text, _option("DIR", "Fit only this scratch folder.")] = None,
    results: ResultsOption = DEFAULT_RESULTS,
    form: FormatOption = Format.table,
) -> None:
    """Replay a cluster's jobs under each checkpoint policy, and compare the waste.

    The policies are fixed, young_daly, thomine, jitter, least_waste and adaptive. The file system is fitted to
    the measurements in --results, where the simulation is stored too.
    """
    exclude({"--capacity": capacity}, {"--congestion": congestion}, "both set the capacity")
    exclude({"--capacity fitted": capacity == "fitted" or None}, {"--no-fit": not fit or None}, "there is no fit")
    exclude({"--loss": loss}, {"--pattern": pattern or None}, "a pattern has its own loss")
    require({"--load-bursts": load_bursts, "--load": load}, "--load")
    settings = Settings(
        trace=trace,
        cores_per_node=cores_per_node,
        columns=columns,
        jobs=jobs,
        size="darshan" if size == "darshan" else parse.amount("--size", size),
        ranks_per_node=ranks_per_node,
        final_checkpoint=final_checkpoint,
        capacity=None
        if capacity is None
        else "fitted"
        if capacity == "fitted"
        else parse.amount("--capacity", capacity),
        congestion=None if congestion is None else parse.share("--congestion", congestion, least=0.001),
        node_bandwidth=None if node_bandwidth is None else parse.amount("--node-bandwidth", node_bandwidth),
        patterns=parse.pattern_list(pattern, loss),
        fit=fit,
        load=None if load is None else parse.load_source(load),
        load_bursts=None if load_bursts is None else duration_option("--load-bursts", load_bursts),
        failures=_failure_source(failures, node_lifetime, shape),
        failure_system=failure_system,
        machine_nodes=machine_nodes,
        relaunch=duration_option("--relaunch", relaunch, may_be_zero=True),
        period=duration_option("--period", period),
        copy_bandwidth=parse.amount("--copy-bandwidth", copy_bandwidth),
    )
    if isinstance(settings.load, str | Path):
        exclude({"--load-bursts": load_bursts}, {f"--load {load}": load}, "a recorded load has its own bursts")
    if not isinstance(settings.failures, Path):
        require({"--failure-system": failure_system, "--failures FILE": None}, "--failures FILE")
    place = {"site": site, "partition": partition, "scratch": scratch}
    workers = workers or min(_DEFAULT_WORKERS, len(os.sched_getaffinity(0)))
    _run(settings, policy, None if seeds is None else parse.seed_list(seeds), workers, place, results, form)


def _failure_source(text: str, lifetime: Text, shape: float | None) -> Weibull | Path:
    law, _ = weibull_option(lifetime, shape)
    if text.lower() == "weibull":
        return law
    if text.lower() == "exponential":
        exclude({"--shape": shape}, {"--failures exponential": text}, "its shape is 1")
        return Weibull(law.scale if lifetime else law.mtbf(1), 1.0)
    if not Path(text).exists():
        raise UserError(f"--failures is '{text}': not a file, nor weibull or exponential.")
    exclude({"--node-lifetime": lifetime, "--shape": shape}, {"a failure log": text}, "both set the failure rate")
    return Path(text)


def _run(
    settings: Settings,
    names: list[str] | None,
    seeds: Sequence[int] | None,
    workers: int,
    place: Mapping[str, Text],
    results: Path,
    form: Format,
) -> None:
    from ckptlab.charts.simulations import headline, waste_numbers
    from ckptlab.results.simulations import store_simulation
    from ckptlab.simulator.assembly import assemble
    from ckptlab.simulator.comparison import replay_all, replay_error_limits, summarise, waste_by_seed
    from ckptlab.simulator.limits import require_feasible
    from ckptlab.simulator.measurements import load_measurements
    from ckptlab.simulator.policies import POLICIES

    policies = parse.policy_list(names, POLICIES)
    table, problems = load_measurements(settings, results, place)
    for problem in problems:
        note(problem)
    scenario, parameters, notes = assemble(settings, table)
    require_feasible(scenario, policies)
    seeds = seeds or range(1, 11 if len(scenario.jobs) <= _MANY_JOBS else 4)
    accounts = replay_all(scenario, policies, seeds, workers, _with_progress)
    frame = summarise(accounts, policies, replay_error_limits(scenario, policies, seeds, workers, _with_progress))
    rows = records(frame)
    if form == Format.table:
        shown = records(waste_numbers(frame))
        print(headline(frame, parameters), end="\n\n")
        print_table(shown, {heading: itemgetter(heading) for heading in shown[0]})
        print(flush=True)
    else:
        print_rows(rows, form, {})
    note("\n".join(notes))
    # Stored last, so that a folder that cannot be written does not cost the result.
    parameters["seeds"] = ",".join(map(str, seeds))
    samples = records(waste_by_seed(accounts, policies))
    note(f"Stored as {store_simulation(results, parameters, notes, rows, samples)}.")


def _with_progress(replays: Iterable[Any], total: int) -> Iterable[Any]:
    from rich.console import Console
    from rich.progress import track

    if not sys.stderr.isatty():
        return replays
    return track(replays, "Replaying", total, console=Console(stderr=True), transient=True)
