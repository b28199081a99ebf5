"""Numbers with a decimal point or a decimal comma, and with or without thousands marks."""

import re
from collections.abc import Iterable
from decimal import Decimal

from ckptlab.importers.sheets.sheet import Sheet

MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-"}


def _spelling(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"[1-9]\d{{0,2}}(?:[{thousands} '\u2019\u00a0\u202f]\d{{3}})+|\d+"
    return re.compile(rf"[-+]?(?:(?:{whole})(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][-+]?\d{{1,3}})?", re.ASCII)


_SPELLINGS = {".": _spelling(".", ","), ",": _spelling(",", ".")}
_WITHOUT_MARKS = {
    ".": str.maketrans("", "", ", '\u2019\u00a0\u202f"),
    ",": str.maketrans(",", ".", ". '\u2019\u00a0\u202f"),
}


def plain_number(cell: str, mark: str) -> str | None:
    """As Python spells it, or None if it is no number."""
    cell = cell.strip()
    return cell.translate(_WITHOUT_MARKS[mark]) if _SPELLINGS[mark].fullmatch(cell) else None


def decimal_mark(sheet: Sheet, names: Iterable[str]) -> str:
    """The first cell that reads only one way settles it for the file."""
    doubtful = None
    for name in names:
        for cell in sheet.columns[name]:
            if "." in cell or "," in cell:
                marks = [mark for mark in _SPELLINGS if plain_number(cell, mark)]
                if len(marks) == 1:
                    return marks[0]
                # Where cells are not split at semicolons, no spreadsheet writes a point for thousands.
                if marks and ("," in cell or sheet.separator == ";"):
                    doubtful = doubtful or (name, cell)
    if doubtful:
        raise sheet.fault(*doubtful, "where the mark may be a decimal or a thousands mark. Give --decimal point|comma.")
    return "."


def reals(sheet: Sheet, name: str, mark: str, scale: float = 1) -> list[float | None]:
    numbers = {cell: plain and float(plain) * scale for cell, plain in _plain_numbers(sheet, name, mark).items()}
    return [numbers[cell] for cell in sheet.columns[name]]  # type: ignore[misc]


def counts(sheet: Sheet, name: str, mark: str, scale: int = 1) -> list[int | None]:
    numbers: dict[str, int | None] = {}
    for cell, plain in _plain_numbers(sheet, name, mark).items():
        number = Decimal(plain or 0) * scale
        if not 0 <= number < 2**63 or (scale == 1 and number != round(number)):
            raise sheet.fault(name, cell, "but must be a whole number from 0 to 2^63.")
        numbers[cell] = None if plain is None else round(number)
    return [numbers[cell] for cell in sheet.columns[name]]


def _plain_numbers(sheet: Sheet, name: str, mark: str) -> dict[str, str | None]:
    plain = {cell: plain_number(cell, mark) for cell in dict.fromkeys(sheet.columns[name])}
    for cell, number in plain.items():
        if number is None and cell.strip().lower() not in MISSING:
            word = "point" if mark == "." else "comma"
            raise sheet.fault(name, cell, f"which is no number with a decimal {word}. Units go in the header.")
    return plain
