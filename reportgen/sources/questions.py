"""Errors that ask the user to choose, when a table could be read in more than one way."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from reportgen.errors import ReportgenError, listed, quoted
from reportgen.sources.frame import Frame
from reportgen.sources.values.categories import (
    TooManyValuesError,
    is_fraction,
    is_number,
    read_categories,
    tidy,
)

_COLUMNS_CHECKED = 20


class OpenQuestionError(ReportgenError):
    """The table may well be sound, but a setting must say how to read it."""


class Questions:
    """Collects the errors of several steps, so that the user can answer them all in one go."""

    def __init__(self, frame: Frame) -> None:
        self._frame = frame
        self.open: list[str] = []

    @contextmanager
    def collecting(self) -> Iterator[None]:
        try:
            yield
        except ReportgenError as error:
            self.open.append(str(error))

    def ask(self) -> None:
        if self.open and _starts_with_a_case(self._frame):
            raise ReportgenError(
                f"{self._frame.location}: has no header row, as its first row, "
                f"{listed(self._frame.table.names)}, looks like a case. Add a row that names the columns."
            )
        if self.open:
            raise OpenQuestionError("\n".join(dict.fromkeys(self.open)))


def only_candidate(found: Sequence[str], frame: Frame, role: str, remedy: str) -> str:
    """Return the one column that was found for a role, or ask the user to name it."""
    if len(found) == 1:
        return found[0]
    if found:
        choices = " or ".join(map(quoted, found)) if len(found) <= 4 else f"any of {listed(found)}"
        raise OpenQuestionError(f"{frame.location}: {role} could be {choices}. Choose with {remedy}.")
    raise OpenQuestionError(
        f"{frame.location}: cannot tell which of the columns {listed(frame.table.names)} holds {role}. "
        f"Name it with {remedy}."
    )


def _starts_with_a_case(frame: Frame) -> bool:
    """Say whether a text file's header looks like a row of data.

    It does if a name is a fraction, or if every name is a number or recurs in its own column. It does not if
    any word heads a column of numbers.
    """
    names = frame.table.names[:_COLUMNS_CHECKED]
    with suppress(ReportgenError, TooManyValuesError):
        if frame.column(names[0], "data").stored_type is not None:
            return False
        words = [name for name in names if not is_number(name)]
        cells = {name: read_categories(frame.column(name, "data").head()).values for name in words}
        if any(all(map(is_number, filter(None, values))) and any(values) for values in cells.values()):
            return False
        return any(map(is_fraction, names)) or all(tidy(name) in values for name, values in cells.items())
    return False
