"""Turns IOR's tests into rows: one for each iteration and operation."""

import re
from collections import Counter
from datetime import UTC, datetime
from functools import lru_cache

import pyarrow as pa

from ckptlab.errors import UserError
from ckptlab.importers.ior.configuration import Configuration, configuration_of
from ckptlab.importers.ior.log import Test
from ckptlab.importers.ior.timing import timing
from ckptlab.importers.rows import Row, flat, run_name, series_columns, table_of
from ckptlab.importers.source import Source
from ckptlab.storage import digest
from ckptlab.units import counted


def measurements(tests: list[Test], source: Source) -> pa.Table:
    # A job script's own lines can look like IOR's facts, but they start no test.
    tests = [test for test in tests if test.results or "TestID" in test.facts]
    real = [test for test in tests if test.facts.get("dryRun", "0") == "0"]
    finished = [test for test in real if test.results]
    if not finished and not source.faults:
        cause = "it was a dry run" if len(real) < len(tests) else "no write or read finished"
        raise UserError(f"It is IOR output, but has no results: {cause}.")
    if left_out := len(tests) - len(finished):
        source.notes.append(f"Left out {counted(left_out, 'test')} with no finished write or read, or with no I/O.")
    rows: list[Row] = []
    runs: dict[int, str] = {}
    for test in finished:
        if test.invocation.get("Version") != "" and not {"StartTime", "api", "xfersize"} <= set(test.facts):
            source.faults.append("A test lacks the lines with its start and options, or has text in front of them.")
            continue
        try:
            began = _began(test, source)
            # The first result tells apart runs that began in one second, and stays the same as the file grows.
            identity = [test.invocation.get(name) for name in ("Began", "Machine", "Command line")]
            first = test.results[0]
            identity += [first.operation, str(float(first.mib_per_s)), str(float(first.seconds))]
            run = runs.setdefault(id(test.invocation), run_name(began, "ior", identity))
            rows += _rows(test, source, run, digest([identity, test.facts.get("TestID")]), began)
        except (ValueError, OverflowError) as error:
            source.faults.append(f"A test has a damaged date or size ({error}).")
    return table_of(rows)


def _began(test: Test, source: Source) -> datetime | None:
    if stated := test.invocation.get("Began") or test.facts.get("StartTime"):
        return source.choices.in_utc(_clock(stated))
    if source.choices.time == "modified":
        source.uses_modification_time = True
        return datetime.fromtimestamp(source.path.stat().st_mtime, UTC)
    if source.choices.time:
        return source.choices.in_utc(datetime.fromisoformat(source.choices.time))
    source.notes.append("It states no date, so `time` is empty and `regress` cannot place it. --time gives one.")
    return None


@lru_cache(maxsize=16)
def _clock(text: str) -> datetime:
    return datetime.strptime(text, "%a %b %d %H:%M:%S %Y")


def _rows(test: Test, source: Source, run: str, identity: str, began: datetime | None) -> list[Row]:
    configuration = configuration_of(test)
    counts = Counter(result.operation for result in test.results)
    shared = {operation: _shared(test, source, configuration, operation) for operation in counts}
    rows = []
    for result in test.results:
        mean = test.mean_mib_per_s.get(result.operation) if counts[result.operation] == 1 else None
        started = result.messages.get("commenced") or test.facts.get("StartTime")
        row = shared[result.operation] | {
            "id": f"ior/{identity}/{result.operation}/{result.iteration}",
            "run": run,
            "time": source.choices.in_utc(_clock(started)) if started else began,
            "round": result.iteration + 1,
        }
        if "incorrect" in result.messages:
            row |= {"status": "failed", "reason": f"IOR found incorrect data on {result.messages['incorrect']}"}
        elif not float(result.mib_per_s):
            row |= {"status": "failed", "reason": "IOR printed a bandwidth of 0"}
        else:
            row |= {"status": "ok"} | timing(result, mean, configuration)
            if result.operation == "write" and configuration.flushed is False:
                row["close_seconds"] = row["seconds"]
        rows.append(row)
    if configuration.options["stonewall_seconds"] and len({(row["operation"], row.get("bytes")) for row in rows}) > len(
        counts
    ):
        # A point has one size. Iterations that the stonewall stopped at different sizes still share their series.
        rows = [row | {"point": f"{row['point']}, stopped at {row.get('bytes')} bytes"} for row in rows]
    return rows


def _shared(test: Test, source: Source, configuration: Configuration, operation: str) -> Row:
    # A read that follows its own write may come from the cache, unlike one that runs alone.
    follows_write = operation == "read" and test.results[0].operation == "write"
    series = series_columns(
        source,
        scratch=configuration.scratch,
        study="ior",
        workload="ior",
        method=configuration.api or "IOR",
        base_method=configuration.api or "IOR",
        mode="blocking",
        operation=operation,
        point=configuration.point,
        ranks=configuration.tasks,
        nodes=configuration.nodes,
        options=configuration.options,
        settings=configuration.settings | {"after_write": follows_write or None},
    )
    _, host, kernel, *_ = [*test.invocation.get("Machine", "").split(), None, None, None]
    api_version = test.facts.get("apiVersion") or test.facts.get("api", "").partition(" ")[2]
    software = {"ior": test.invocation.get("Version"), "api": ".".join(re.findall(r"\d+", api_version))}
    effective: Row = {f"hint.{name}": value for name, value in test.hints.get("returned", {}).items()}
    if operation == "write":
        effective["flushed"] = "unknown" if configuration.flushed is None else configuration.flushed
    return series | {
        "files": configuration.files,
        "software": flat(software | {"linux": kernel}),
        "effective_settings": flat(effective | {"host": host}),
    }
