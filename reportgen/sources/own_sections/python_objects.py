"""Turn a DataFrame or a matplotlib figure into a block that a Report stores."""

from collections.abc import Iterable
from datetime import datetime, time
from io import BytesIO
from math import floor, isfinite, log10
from typing import Any

import numpy as np
import pandas as pd

from reportgen.errors import ReportgenError, quoted
from reportgen.report.own_sections import OwnFigure, OwnTable, Span
from reportgen.sources.own_sections.limits import LINES, check_amount
from reportgen.sources.pictures import read_picture

_DPI = 200
_MOST_PIXELS_ALONG = 2700
_DIGITS, _FEWEST_DECIMALS, _MOST_DECIMALS = 4, 2, 6


def block_of(given: Any, place: str) -> OwnTable | OwnFigure:
    if isinstance(given, pd.DataFrame | pd.Series) or hasattr(given, "to_pandas"):
        return _table(given, place)
    # Axes, and the grids and displays of seaborn and scikit-learn, hold the figure that they are drawn on.
    for figure in (given, getattr(given, "figure", None), getattr(given, "figure_", None)):
        if hasattr(figure, "savefig") and hasattr(figure, "get_size_inches"):
            return _figure(figure, place)
    raise ReportgenError(
        f"{place}: found the type {type(given).__name__}. Give Markdown, a file's "
        "path, a matplotlib figure or a DataFrame."
    )


def _figure(figure: Any, place: str) -> OwnFigure:
    if not (figure.axes or figure.images or figure.texts or figure.artists):
        raise ReportgenError(f"{place}: the figure is empty. Take it with plt.gcf() before plt.show().")
    dpi = min(_DPI, _MOST_PIXELS_ALONG / max(figure.get_size_inches()))
    try:
        figure.savefig(drawn := BytesIO(), format="png", dpi=dpi, bbox_inches="tight")
    except (ValueError, RuntimeError) as error:
        raise ReportgenError(f"{place}: matplotlib cannot draw the figure: {quoted(error)}.") from error
    titles = (figure.get_suptitle(), *(axes.get_title() for axes in figure.axes))
    picture = read_picture(drawn.getvalue(), f"{place}: the figure")
    return OwnFigure(picture=picture, description=next(filter(None, titles), ""))


def _table(given: Any, place: str) -> OwnTable:
    check_amount(int(np.prod(getattr(given, "shape", len(given)))), LINES, place)
    frame = pd.DataFrame(given if isinstance(given, pd.DataFrame | pd.Series) else given.to_pandas())
    columns = [(name, frame.iloc[:, at]) for at, name in enumerate(frame.columns)]
    if not columns:
        raise ReportgenError(f"{place}: the table has no columns. Leave it out.")
    index = frame.index
    levels = [(name, index.get_level_values(at)) for at, name in enumerate(index.names)]
    labels = [] if _index_counts_rows(frame) else levels
    names, values = zip(*labels, *columns, strict=True)
    rows = zip(*map(_column, values), strict=True)
    return OwnTable(
        head=tuple(map(_heading, names)),
        rows=tuple(tuple((Span(text=text),) for text in row) for row in rows),
    )


def _index_counts_rows(frame: pd.DataFrame) -> bool:
    """Tell row numbers from whole numbers that mean something, such as years beside only figures."""
    if frame.index.name is not None or not pd.api.types.is_integer_dtype(frame.index.dtype):
        return False
    has_other_names = not pd.api.types.is_numeric_dtype(frame.iloc[:, 0])
    return has_other_names or sorted(frame.index) == [*range(len(frame))]


def _heading(name: object) -> str:
    return " ".join(map(_text, name if isinstance(name, tuple) else [name])).strip()


def _column(cells: Iterable[Any]) -> list[str]:
    """Write a column's fractions with the same decimals: enough for the smallest, and none that all lack."""
    values = list(cells)
    numbers = [float(each) for each in values if _is_fraction(each)]
    smallest = min((abs(each) for each in numbers if each), default=1)
    most = min(max(_DIGITS - 1 - floor(log10(smallest)), _FEWEST_DECIMALS), _MOST_DECIMALS)
    slack = 10.0 ** -(most + 2)
    exact = (n for n in range(most) if all(abs(round(each, n) - each) < slack for each in numbers))
    decimals = next(exact, most)

    def written(number: float) -> str:
        is_lost = 0 < abs(number) < 10 ** (2 - _MOST_DECIMALS) and round(number, decimals) != number
        return f"{number:.2e}" if is_lost or abs(number) >= 1e15 else f"{number + 0.0:.{decimals}f}"

    return [written(float(each)) if _is_fraction(each) else _text(each) for each in values]


def _is_fraction(value: object) -> bool:
    return isinstance(value, float | np.floating) and isfinite(value)


def _text(value: Any) -> str:
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return ""
    is_day = isinstance(value, datetime) and value.time() == time()
    return str(value.date() if is_day else value).encode(errors="backslashreplace").decode()
