"""The interval calculator, a part of the page Resilience. `ckptlab interval` gives the same figures."""

import pandas as pd

import loading
from choices import choose, choose_if_several, filters, narrow, pick_run, typed
from ckptlab.analysis.checkpoint_costs import Wanted, measured_costs, require_node_loss_tolerance
from ckptlab.analysis.checkpoint_interval import THOMINE_NODES, Simulation, optima
from ckptlab.analysis.groups import PLACE
from ckptlab.analysis.mean_durations import Time
from ckptlab.analysis.stalls import waste_curve
from ckptlab.charts import resilience as charts
from ckptlab.charts.checkpoint_costs import describe_source, list_cost_caveats
from ckptlab.charts.durability import describe_durability
from ckptlab.charts.wording import caveats
from ckptlab.errors import UserError
from ckptlab.site.storage_classes import is_lost_with_node
from ckptlab.units import counted, duration_option, format_seconds
from downloads import show_chart
from widgets import halves, notice, sentence, small_print, text_table

_MOST_NODES = 10**9


def show() -> None:
    runs = loading.runs_with("transfer_rows", "timed checkpoints")
    checkpoints = runs[(runs["interference_rows"] == 0) & (runs["workload"] == "gysela")]
    preferred = checkpoints.assign(is_loop=checkpoints["loop_rows"] > 0).sort_values(["is_loop", "time"])["run"].tail(1)
    with filters():
        run = loading.measurements(pick_run(runs, "Measured in", next(iter(preferred), None)))
        rows = narrow(run, "Measured at", PLACE).fillna({"mode": "blocking"})
        writes = rows[(rows["operation"] == "write") & (rows["status"] == "ok")]
        mode = choose_if_several("Mode", sorted(writes["mode"].unique()) or ["blocking"], "blocking")
        methods = sorted(writes.loc[writes["mode"] == mode, "method"].unique())
        method = choose("Method", {"": "the fastest"} | {name: name for name in methods})
        nodes = typed("Nodes", "", "as measured")
        # Node lifetimes cannot supply the failure rate for storage that is lost with the node.
        is_local = any(map(is_lost_with_node, rows["filesystem"].dropna().unique()))
        mtbf = typed("Job MTBF", "24h") if is_local else typed("Job MTBF", "", "from the nodes")
        run_time = typed("Run time", "24h")
    if nodes and not (nodes.isdecimal() and len(nodes) < 11 and 0 < int(nodes) <= _MOST_NODES):
        raise UserError(f"Nodes is '{nodes}'. Write a whole number from 1 to {_MOST_NODES:,}.")

    measured = measured_costs(rows, Wanted(mode=mode, method=method or None, nodes=int(nodes) if nodes else None))
    if not mtbf:
        require_node_loss_tolerance(measured, "type Job MTBF")
    seconds, source = _failures(mtbf, measured.target.nodes)
    restart = measured.restart or Time(0.0)
    costs = measured.costs(restart)
    simulation = Simulation(duration_option("Run time", run_time)) if run_time else None
    best = optima(costs, seconds, simulation, measured.extremes(restart))

    sentence(charts.interval_headline(best, seconds))
    notice(list_cost_caveats(measured) + caveats(measured.summary))
    curve = waste_curve(costs, seconds, around=best[1]["interval_seconds"])
    left, right = halves()
    with left:
        show_chart("waste", charts.waste(curve, best), pd.concat([pd.DataFrame(best), curve]))
    with right:
        text_table(charts.interval_numbers(best))
        read = f"a restart reads for {format_seconds(costs.restart)}" if measured.restart else "no restart was timed"
        small_print(
            f"{describe_source(measured)} A checkpoint stalls for {format_seconds(costs.stall)} and is "
            f"{describe_durability(measured.file_system_type)} after "
            f"{format_seconds(costs.durable)}; {read}. The brackets carry the measured 95 % intervals through; "
            f"the failure rate counts as exact. {source}"
        )


def _failures(mtbf: str, nodes: int | None) -> tuple[float, str]:
    if mtbf:
        return duration_option("Job MTBF", mtbf), "It is as typed."
    if nodes is None:
        raise UserError("This run does not record its nodes. Type Nodes or Job MTBF.")
    source = f"It is for {counted(nodes, 'node')} in steady state, with Thomine's node lifetimes, not this site's."
    return THOMINE_NODES.mtbf(nodes), source
