"""ReFrame's JSON run reports, in the layouts before and since its version 4.7."""

import json
from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from ckptlab.errors import UserError
from ckptlab.importers.reframe.cases import Metric, case_rows
from ckptlab.importers.rows import Row, table_of
from ckptlab.importers.source import Source


def recognises(source: Source) -> bool:
    return b'"session_info"' in source.content and source.text.lstrip().startswith(("{", "["))


def read(source: Source) -> pa.Table:
    try:
        document = json.loads(source.text)
        # `reframe --describe-stored-sessions` prints a list of reports.
        reports = document if isinstance(document, list) else [document]
        return table_of([row for report in reports for row in _rows(source, report)])
    except json.JSONDecodeError as error:
        raise UserError(f"The run report is no valid JSON: line {error.lineno}: {error.msg}.") from None
    except KeyError as error:
        raise UserError(f"The run report is damaged: it lacks {error}.") from None
    except (ValueError, TypeError, AttributeError, IndexError, OverflowError, RecursionError) as error:
        raise UserError(f"The run report is damaged: {error}.") from None


def _rows(source: Source, report: dict[str, Any]) -> Iterator[Row]:
    session = report["session_info"]
    for case in (case for run in report["runs"] for case in run["testcases"]):
        if case.get("result") in ("skip", "skipped") or not (metrics := _metrics(case)):
            continue
        fields = case.get("check_vars", {}) | case
        fields |= {
            "version": session.get("version"),
            "environ": case.get("environ") or case.get("environment"),
            "job_nodelist": case.get("job_nodelist") or case.get("nodelist"),
            # Older reports have no time for each job.
            "job_completion_time": case.get("job_completion_time") or session["time_start"],
        }
        yield from case_rows(source, fields, metrics)


def _metrics(case: dict[str, Any]) -> list[Metric]:
    if "perfvalues" in case:
        return [
            Metric(name.rpartition(":")[2], value, unit, lower, upper)
            for name, (value, _, lower, upper, unit, *_) in case["perfvalues"].items()
        ]
    return [
        Metric(each["name"], each["value"], each["unit"], each.get("thres_lower"), each.get("thres_upper"))
        for each in case.get("perfvars") or []
    ]
