"""Turns one finished ReFrame test case into rows: one for each metric. Perflogs and reports name its fields alike."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from ckptlab.importers.rows import Row, flat, run_name, series_columns
from ckptlab.importers.source import Source
from ckptlab.storage import canonical, digest

_NOTHING = ("", "null", "None", "<undefined>", "{}", "[]")
# "Name on system:partition using environ" in ReFrame 3, and "Name /hash @system:partition+environ" in 4.
_INFO = re.compile(
    r"(?P<name>.{1,2000}?)(?: /[0-9a-f]{8})? (?:on |@)(?P<system>[^\s:]+):(?P<partition>[^\s+]+)"
    r"(?:(?: using |\+)(?P<environ>\S+))?"
)
_OPTIONS = ("num_tasks_per_node", "num_cpus_per_task", "num_gpus_per_node")
_SOFTWARE = ("modules", "spack_spec")
# Fields that have a column of their own, or that only name the job and its files. The others are effective settings.
_NO_SETTING = re.compile(
    r"(job|time_|fail_|build_(job|std)|depend|perf|check_|session_|run_?i|valid_|asctime|environ|hash|descr)"
    r"|(uuid|result|info|version|system|partition|num_tasks|nodelist|prefix|maintainers|fixture|variables|ref)$"
    r"|.*(name|dir|path|_value|_unit|_ref|_thres|_result|_var)$"
)
_TIME_UNIT = r"(?:(?:[mun\u00b5\u03bc]|milli|micro|nano)?s(?:ec(?:ond)?s?)?|min(?:ute)?s?|h(?:our|r)?s?|days?)"
_RATE = re.compile(rf"(?!{_TIME_UNIT}/).*(?:/| per ){_TIME_UNIT}|ns/day|[kmgtp]?(?:flop|i?op|i?bp)s|fps", re.I)
_DURATION = re.compile(rf"{_TIME_UNIT}(?:/(?!{_TIME_UNIT}$)\w+)?|t\[{_TIME_UNIT}\]|hours?/ns", re.I)


class Metric(NamedTuple):
    name: str
    value: Any
    unit: Any
    lower_threshold: Any
    upper_threshold: Any


def case_rows(source: Source, fields: Mapping[str, Any], metrics: Sequence[Metric]) -> Iterator[Row]:
    """Raises ValueError, with the cause, if the case cannot be placed."""
    case = {name: text for name, value in fields.items() if (text := _text(value))}
    if info := _INFO.fullmatch(case.get("info", "")):
        case = {name: text for name, text in info.groupdict().items() if text} | case
    if not (name := case.get("display_name") or case.get("name") or case.get("info")):
        raise ValueError("it names no test")
    stated = _time(case)
    time = source.choices.in_utc(stated)
    system, _, partition = case.get("system", "").partition(":")
    place = {"site": system or None, "partition": case.get("partition") or partition or None}
    # A perflog and a report of the same job give the same identity, as long as both state the zone.
    second = int((stated if stated.tzinfo else stated.replace(tzinfo=UTC)).timestamp())
    identity = [place, case.get("environ"), name, case.get("jobid"), second]
    # Flexible tests ask for 0 tasks, or a negative number.
    tasks = int(case["num_tasks"]) if re.fullmatch(r"[1-9]\d{0,8}", case.get("num_tasks", "")) else None
    version = {"reframe": case.get("version", "").removeprefix("reframe ")}
    effective = {key: text for key, text in case.items() if not (key in _OPTIONS + _SOFTWARE or _NO_SETTING.match(key))}
    shared = {
        "run": run_name(time, "reframe", identity),
        "time": time,
        "allocation": case.get("jobid"),
        "software": flat(version | {key: case.get(key) for key in _SOFTWARE}),
        "effective_settings": flat(effective | {"host": case.get("job_nodelist")}),
    }
    for metric in metrics:
        series = series_columns(
            source,
            **place,
            study="reframe",
            workload="reframe",
            method=name,
            base_method=name.partition(" %")[0],
            operation="test",
            ranks=tasks,
            metric=metric.name,
            unit=_text(metric.unit),
            options={key: case.get(key) for key in _OPTIONS},
            settings={"environ": case.get("environ")},
        )
        row = {"id": f"reframe/{digest([identity, metric.name])}", "better": _better(metric)}
        yield series | shared | row | _outcome(case, metric)


def _text(value: Any) -> str | None:
    if isinstance(value, list):
        value = ",".join(map(str, value))
    text = value.strip() if isinstance(value, str) else canonical(value)
    return None if text in _NOTHING else text


def _time(case: Mapping[str, str]) -> datetime:
    text = case.get("job_completion_time") or case.get("asctime")
    try:
        if unix := case.get("job_completion_time_unix"):
            return datetime.fromtimestamp(float(unix), UTC)
        return datetime.fromisoformat(text or "")
    except ValueError, OverflowError, OSError:
        raise ValueError(f"its time '{text}' is not in ISO 8601" if text else "it has no time") from None


def _outcome(case: Mapping[str, str], metric: Metric) -> Row:
    """A value that only missed its reference counts: it is the very thing that regression tracking must see."""
    text = _text(metric.value)
    try:
        value = float(text or "nan")
    except ValueError:
        raise ValueError(f"{metric.name} is '{text}', which is no number") from None
    if math.isfinite(value) and case.get("fail_phase", "performance") in ("performance", "cleanup"):
        return {"status": "ok", "value": value}
    return {"status": "failed", "reason": case.get("fail_reason", "ReFrame recorded no value")}


def _better(metric: Metric) -> str | None:
    """From a one-sided reference, or else the unit. It stays empty if neither says."""
    has_floor, has_ceiling = (_text(bound) not in (None, "inf", "-inf") for bound in metric[-2:])
    if has_floor != has_ceiling:
        return "higher" if has_floor else "lower"
    unit = _text(metric.unit) or ""
    return "higher" if _RATE.fullmatch(unit) else "lower" if _DURATION.fullmatch(unit) else None
