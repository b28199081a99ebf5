"""IOR's `summaryFormat=JSON`, read as a stream of names and values.

IOR prints hints and warnings into the middle of it, leaves brackets unbalanced, and escapes nothing. So it is often
no valid JSON, and a killed run's never is.
"""

import re
from collections import Counter

import pyarrow as pa

from ckptlab.importers.ior.log import MESSAGES, NUMBER, Log, Result, without_rank_labels
from ckptlab.importers.ior.measurements import measurements
from ckptlab.importers.source import Source

_START = re.compile(rb'"Began"\s*:\s*"\w{3} \w{3} ')
# A number counts only if something follows it, since the file may end in the middle of it.
_PARTS = re.compile(
    r'"(?P<name>[\w /]{1,60})"\s*:\s*(?:"(?P<text>[^\n]{0,9999}?)"(?=\s*(?:[,}\n]|$))|(?P<number>[-+\w.]++)(?=[\s\S]))'
    rf"|{MESSAGES}"
)
_RESULT_NAMES = ("bwMiB", "totalTime", "blockKiB", "xferKiB")


def recognises(source: Source) -> bool:
    return b'"Command line"' in source.content and bool(_START.search(source.content))


def read(source: Source) -> pa.Table:
    log = Log()
    # The result or the summary that is being printed.
    entry: dict[str, str] = {}
    iterations: Counter[str] = Counter()
    for match in _PARTS.finditer(without_rank_labels(source.text)):
        name, value = match["name"], match["number"] or (match["text"] or "").replace("\\/", "/")
        if name is None:
            log.add_message(match)
        elif name == "Version":
            log.start_invocation(value)
            entry = {}
        elif name in ("access", "operation") and value in ("write", "read"):
            entry = {name: value}
        elif "operation" in entry:
            entry[name] = value
            if name == "bwMeanMIB":
                log.add_mean(entry.get("TestID", ""), entry["operation"], value)
                entry = {}
        elif "access" in entry:
            entry[name] = value
            if all(name in entry for name in _RESULT_NAMES):
                _add_result(log, entry, iterations[entry["access"]], source)
                iterations[entry["access"]] += 1
                entry = {}
        else:
            if name == "TestID":
                log.start_test()
                iterations.clear()
            log.add_fact(name, value)
    return measurements(log.tests, source)


def _add_result(log: Log, entry: dict[str, str], iteration: int, source: Source) -> None:
    rate, seconds, block, transfer = numbers = [entry[name] for name in _RESULT_NAMES]
    if all(map(NUMBER.fullmatch, numbers)):
        log.add_result(Result(entry["access"], iteration, rate, seconds, block, transfer))
    else:
        source.faults.append(f"The {entry['access']} of iteration {iteration} has '{rate}' MiB/s in '{seconds}' s.")
