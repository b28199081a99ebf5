"""The Standard Workload Format of the Parallel Workloads Archive: 18 numbers a job, and -1 for what is unknown."""

import math
import re
from collections.abc import Sequence

from ckptlab.simulator.scenario import Job
from ckptlab.simulator.traces.node_sharing import compute_node_share
from ckptlab.simulator.traces.trace import Trace
from ckptlab.units import counted

FIELDS = 18
# A job that was swapped out has a line for each part, beside the line for the whole.
_PARTS = {2, 3, 4}


def read_swf(name: str, lines: Sequence[str], cores_per_node: int | None) -> Trace:
    comments = "\n".join(line for line in lines if line.lstrip().startswith(";"))
    header = {key.lower(): int(value) for key, value in re.findall(r"; *(\w+): *(\d{1,12})\b", comments)}
    trace = Trace(name, epoch=header.get("unixstarttime"))
    if cores_per_node is None:
        machine, processors = header.get("maxnodes"), header.get("maxprocs")
        cores_per_node = max(1, round(processors / machine)) if machine and processors else 1
        source = "as the header says" if machine and processors else "since the header does not say"
        trace.notes.append(f"A node has {counted(cores_per_node, 'processor')}, {source} (--cores-per-node).")

    for number, line in enumerate(lines, start=1):
        if not (words := line.partition(";")[0].split()):
            continue
        try:
            _, submit, wait, seconds, given, _, _, asked, limit, _, status = map(float, words[:11])
            cores = given if given > 0 else asked
            nodes = math.ceil(cores / cores_per_node)
        except ValueError, OverflowError:
            words = []
        if len(words) < FIELDS:
            trace.skip(number, f"not {FIELDS} numbers")
        elif status in _PARTS:
            trace.skip(number, "a part of a job that has its own line")
        else:
            start = submit + max(wait, 0) if submit >= 0 else -1
            node_share = compute_node_share(cores / max(nodes, 1), cores_per_node)
            trace.add(number, Job(start, seconds, nodes, limit, node_share=node_share))
    return trace
