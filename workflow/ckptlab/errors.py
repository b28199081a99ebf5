"""The error that users see as one message, with exit code 2."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

MAX_REPORTED_ERRORS = 50
_MAX_LINE_LENGTH = 800


class UserError(Exception):
    """Bad input or set-up. The message names the place, the cause and the way out."""


def raise_errors(messages: Iterable[str]) -> None:
    """Raises one UserError with a line for each distinct message, if there are any."""
    lines = list(dict.fromkeys(messages))
    if not lines:
        return
    # A message may quote megabytes of input. Its location is at the start and its remedy at the end.
    half = _MAX_LINE_LENGTH // 2
    reported = [
        line if len(line) <= _MAX_LINE_LENGTH else f"{line[:half]} ... {line[-half:]}"
        for line in lines[:MAX_REPORTED_ERRORS]
    ]
    if len(lines) > MAX_REPORTED_ERRORS:
        reported.append(f"Only the first {MAX_REPORTED_ERRORS} errors are listed.")
    raise UserError("\n".join(reported)) from None


@contextmanager
def collect_errors(messages: list[str]) -> Iterator[None]:
    """Appends the lines of a UserError to `messages` instead of propagating it, until there are too many to report."""
    try:
        yield
    except UserError as error:
        messages.extend(line for line in str(error).split("\n") if line and line not in messages)
        if len(messages) > MAX_REPORTED_ERRORS:
            raise_errors(messages)


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or else lists them all."""
    by_lower_case = {candidate.lower(): candidate for candidate in known}
    if nearest := difflib.get_close_matches(name[:_MAX_LINE_LENGTH].lower(), by_lower_case, n=1):
        return f"Did you mean '{by_lower_case[nearest[0]]}'?"
    return f"Choose from: {', '.join(by_lower_case.values())}." if by_lower_case else "There are none."
