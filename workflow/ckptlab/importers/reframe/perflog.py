"""ReFrame's perflogs: 3.x has a line for each metric and no header, and 4.x a header and a line for each job."""

import re

import pyarrow as pa

from ckptlab.importers.reframe.cases import Metric, case_rows
from ckptlab.importers.rows import Row, table_of
from ckptlab.importers.source import Source, require_row_count

_REFERENCE = re.compile(r"ref=\S* \(l=(\S*), u=(\S*)\)")
_HEADER = re.compile(r"(?:^|[|,;\t])(?:job_completion_time(?:_unix)?|asctime)([|,;\t])", re.MULTILINE)
_OLD_LINE = re.compile(r"\|ref=\S* \(l=")


def recognises(source: Source) -> bool:
    start = source.content[:65536].decode("utf-8-sig", errors="replace")
    return bool(_OLD_LINE.search(start) or (_HEADER.search(start) and re.search(r"_value\b|_nodelist\b", start)))


def read(source: Source) -> pa.Table:
    rows: list[Row] = []
    header: list[str] = []
    separator = "|"
    for number, line in enumerate(source.text.splitlines(), start=1):
        try:
            if _OLD_LINE.search(line):
                rows += list(case_rows(source, *_old_line(line.strip().split("|"))))
            elif match := _HEADER.search(line):
                separator = match[1]
                header = line.strip().split(separator)
            elif line.strip() and not line.startswith("#"):
                rows += list(case_rows(source, *_line_under(header, line.strip(" ").split(separator))))
        except (ValueError, OverflowError) as error:
            source.faults.append(f"Line {number} cannot be read: {error}.")
        require_row_count(len(rows))
    return table_of(rows)


def _old_line(cells: list[str]) -> tuple[dict[str, str], list[Metric]]:
    """time|version|info|name=value...|metric=value|ref=...|unit, where sites also put the unit before `ref`."""
    at, reference = next(((at, ref) for at, cell in enumerate(cells) if (ref := _REFERENCE.match(cell))), (0, None))
    if at < 4 or not reference:
        raise ValueError("it is not of the form time|version|test|...|metric=value|ref=...|unit")
    if "=" not in cells[at - 1]:
        *named, metric, unit = cells[3:at] if at > 4 else ["", ""]
    elif at + 1 < len(cells):
        *named, metric, unit = *cells[3:at], cells[at + 1]
    else:
        raise ValueError("it ends before the unit")
    name, _, value = metric.rpartition("=")
    if not name or name == "jobid":
        raise ValueError("it has no metric=value before the reference")
    fields = dict(cell.split("=", 1) for cell in [*named, *cells[at + 1 :]] if "=" in cell)
    fields |= dict(zip(("job_completion_time", "version", "info"), cells, strict=False))
    return fields, [Metric(name, value, unit, *reference.groups())]


def _line_under(header: list[str], cells: list[str]) -> tuple[dict[str, str], list[Metric]]:
    if not header:
        raise ValueError("it has neither a header above it nor a field ref=...")
    if len(cells) != len(header):
        raise ValueError(f"it has {len(cells)} fields, but the header has {len(header)}")
    fields = dict(zip(header, cells, strict=True))
    stems = [name.removesuffix("_value") for name in header if name.endswith("_value")]
    # A test's own variable may end in _value too, but has no unit or reference beside it.
    stems = [stem for stem in stems if {f"{stem}_unit", f"{stem}_ref"} & set(header)] or stems
    parts = ("value", "unit", "lower_thres", "upper_thres")
    return fields, [
        Metric(fields.get(f"{stem}_var", stem), *(fields.get(f"{stem}_{part}") for part in parts)) for stem in stems
    ]
