"""Errors that reach the user as one message, never as a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches

_CHOICES_LISTED = 12
_LONGEST_QUOTE = 60


class ReportgenError(Exception):
    """Bad settings or data. The message gives the place, the value found and the remedy."""

    exit_code = 2


class DeliveryError(ReportgenError):
    """The input was fine, but something could not be written, uploaded, sent or verified."""

    exit_code = 1


class NotApprovedError(ReportgenError):
    """A version may not be promoted."""

    exit_code = 5


def quoted(value: object) -> str:
    """Return a user's value for use in a message: in quotes, on one line, and cut to a readable length."""
    text = "".join(
        char if char.isprintable() else repr(char)[1:-1] for char in str(value)[: _LONGEST_QUOTE + 1]
    )
    return f'"{text[:_LONGEST_QUOTE]}…"' if len(text) > _LONGEST_QUOTE else f'"{text}"'


def listed(values: Iterable[object]) -> str:
    """Return the first few values, quoted, followed by how many more there are."""
    values = list(values)
    shown = ", ".join(quoted(value) for value in values[:_CHOICES_LISTED])
    more = len(values) - _CHOICES_LISTED
    return f"{shown} and {more:,} more" if more > 0 else shown


def suggestion(found: str, choices: Iterable[str]) -> str:
    """Return a sentence that suggests the closest choice to a wrong name, or else lists the choices."""
    choices = list(choices)
    by_lower_case = {choice.casefold(): choice for choice in choices}
    if close := get_close_matches(found.casefold(), by_lower_case, n=1):
        return f"Did you mean {quoted(by_lower_case[close[0]])}?"
    return f"Choose from {listed(choices)}." if choices else "None is defined."
