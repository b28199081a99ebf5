"""Checkpoint sizes and background load from the Darshan logs that were imported into the measurement table."""

import math
import random
from collections.abc import Sequence

import pandas as pd

from ckptlab.errors import UserError
from ckptlab.simulator.background import Recorded
from ckptlab.simulator.scenario import Job


def darshan_transfers(table: pd.DataFrame) -> pd.DataFrame:
    """A row a log and direction."""
    rows = table[(table["origin"] == "imported") & (table["workload"] == "darshan")]
    rows = rows[(rows["status"] == "ok") & rows["operation"].isin(["write", "read"])]
    rows = rows[((rows["bytes"] > 0) & (rows["seconds"] > 0)).fillna(False)]
    if rows.empty:
        raise UserError("The results hold no Darshan log that moved data. Add some with `ckptlab import FILE.darshan`.")
    return rows.drop_duplicates("id")


def with_logged_sizes(jobs: Sequence[Job], transfers: pd.DataFrame, ranks_per_node: int | None) -> list[Job]:
    """Each job's checkpoint is, node for node, all that a log of the nearest size wrote."""
    writes = transfers[transfers["operation"] == "write"].sort_values(["source", "time"])
    nodes = writes["nodes"].astype("float64")
    if ranks_per_node:
        nodes = nodes.fillna(-(-writes["ranks"].astype("float64") // ranks_per_node))
    if writes.empty:
        raise UserError("None of the imported Darshan logs wrote anything. Give --size a value, such as 96GiB.")
    if nodes.isna().any():
        raise UserError("Darshan logs count ranks, not nodes. Give --ranks-per-node.")
    sizes: dict[int, list[float]] = {}
    for count, size in zip(nodes, writes["bytes"], strict=True):
        sizes.setdefault(round(math.log2(count)), []).append(max(1.0, size / count))
    nearest = {
        count: sizes[min(sizes, key=lambda power: abs(power - math.log2(count)))]
        for count in {job.nodes for job in jobs}
    }
    draws = random.Random("sizes")
    return [job._replace(bytes_per_node=draws.choice(nearest[job.nodes])) for job in jobs]


def logged_load(transfers: pd.DataFrame) -> Recorded:
    """Each log's bytes, spread over its I/O time from its start."""
    starts = (transfers["time"] - transfers["time"].min()).dt.total_seconds()
    return Recorded.from_transfers(zip(starts, transfers["seconds"].clip(lower=1e-3), transfers["bytes"], strict=True))
