"""Dates as spreadsheets spell them. The order of day and month is never guessed."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone
from typing import Any

from dateutil import parser

from ckptlab.importers.sheets.sheet import Sheet

_UNIX_TIME = re.compile(r"(\d{9,10}(?:\.\d+)?)|(\d{12,13})", re.ASCII)
_DAY_AND_MONTH = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)\b", re.ASCII)
_ADVICE = "Write it like 2026-01-31T14:00:00Z, or name another column with --column time=NAME."


def dates(sheet: Sheet, name: str, day_first: bool | None, may_be_empty: bool = False) -> list[Any]:
    """A time has a zone only if its cell states one."""
    cells = [cell for cell in dict.fromkeys(sheet.columns[name]) if cell or not may_be_empty]
    if day_first is None:
        day_first = _is_day_first(sheet, name)
    times = {}
    for cell in cells:
        try:
            times[cell] = _parse(cell.strip(), day_first)
        except ValueError, ArithmeticError:
            raise sheet.fault(name, cell, f"which is no full date, or has a zone with no offset. {_ADVICE}") from None
        if not 1970 <= times[cell].year < 2200:
            raise sheet.fault(name, cell, f"which is not between 1970 and 2200. {_ADVICE}")
    return [times.get(cell) for cell in sheet.columns[name]]


def _is_day_first(sheet: Sheet, name: str) -> bool:
    doubtful = None
    for cell in dict.fromkeys(sheet.columns[name]):
        if match := _DAY_AND_MONTH.match(cell.strip()):
            first, mark, second, year = int(match[1]), match[2], int(match[3]), match[4]
            if mark == "-" and len(year) == 2:
                raise sheet.fault(name, cell, f"where the year may be first or last. {_ADVICE}")
            if first > 12 or second > 12 or mark == ".":
                return second <= 12
            doubtful = doubtful or (cell if first != second else None)
    if doubtful:
        raise sheet.fault(name, doubtful, "where the day may be first or second. Give --dates day-first|month-first.")
    return False


def _parse(text: str, day_first: bool) -> datetime:
    if unix := _UNIX_TIME.fullmatch(text):
        return datetime.fromtimestamp(float(unix[1]) if unix[1] else int(unix[2]) / 1000, UTC)
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    if re.fullmatch(r"\d*[.,]?\d*", text) or len(text) > 80:
        raise ValueError
    if match := _DAY_AND_MONTH.match(text):
        day, month = (match[1], match[3]) if day_first else (match[3], match[1])
        year = datetime.strptime(match[4], "%Y" if len(match[4]) == 4 else "%y").year
        text = f"{datetime(year, int(month), int(day)):%Y-%m-%d}{text[match.end() :]}"
    # dateutil reads GMT+2 as POSIX does, two hours west.
    text = re.sub(r"(?:GMT|UTC)(?=[-+])", "", text)
    # dateutil fills what is missing from a default, so two defaults show whether anything was.
    one: datetime
    one, other = (parser.parse(text, default=datetime(n, n, n), tzinfos=_zone) for n in (4, 8))
    if one != other:
        raise ValueError
    return one


def _zone(name: str | None, offset: int | None) -> timezone | None:
    if offset is None and name:
        raise ValueError
    return None if offset is None else timezone(timedelta(seconds=offset))
