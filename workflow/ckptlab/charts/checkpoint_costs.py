"""Describes measured checkpoint costs, for `ckptlab interval` and the portal."""

from ckptlab.analysis.checkpoint_costs import Measured, format_extent
from ckptlab.analysis.duration_scaling import Scale
from ckptlab.analysis.mean_durations import OUTLIER_FACTOR
from ckptlab.charts.wording import point_heading
from ckptlab.results.plain_rows import records
from ckptlab.site.storage_classes import get_storage_class, is_lost_with_node
from ckptlab.units import counted, format_seconds


def describe_source(measured: Measured) -> str:
    write = records(measured.summary)[0]
    nodes = f" on {counted(write['nodes'], 'node')}" if write["nodes"] else ""
    options = "" if write["options"] in (None, "{}") else f", with {write['options']}"
    allocations = f" in {counted(write['allocations'], 'allocation')}" if write["allocations"] else ""
    return (
        f"Arithmetic means of {counted(write['rounds'], 'round')} of {write['method']} ({write['mode']}){nodes} at "
        f"{point_heading(measured.summary.iloc[0])}{options},{allocations} of run {write['run']} on {write['site']}."
    )


def list_cost_caveats(measured: Measured) -> list[str]:
    write, target, notes = records(measured.summary)[0], measured.target, []
    if is_lost_with_node(measured.file_system_type):
        notes.append("This plan does not protect against node loss, only against failures that leave the nodes up.")
    elif get_storage_class(measured.file_system_type) == "unknown":
        name = measured.file_system_type or "not recorded"
        notes.append(f"This plan assumes that the file system (type: {name}) survives the loss of a node.")
    if target.scale != Scale():
        source = format_extent(write["bytes"], write["nodes"])
        notes.append(
            f"Scaled from {source} to {format_extent(target.size, target.nodes)}. "
            "The brackets span a transfer limited by latency, by the nodes and by the file system."
        )
    notes += [
        f"Heavy tail: the {name} took over {OUTLIER_FACTOR} times its median of {format_seconds(tail.median_seconds)} "
        f"in {tail.outlier_count} of {tail.round_count} rounds, and up to {format_seconds(tail.max_seconds)}. "
        "The mean includes them."
        for name, tail in measured.tails.items()
        if tail.outlier_count
    ]
    if measured.timeout_count:
        notes.append(f"{counted(measured.timeout_count, 'write')} timed out, so the times and waste are lower bounds.")
    if write["allocations"] == 1:
        notes.append("All rounds ran in one allocation, so the times and brackets apply only to that allocation.")
    return notes
