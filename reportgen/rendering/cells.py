"""Table rows, their cells and key figures, worded from estimates."""

from dataclasses import replace
from typing import Literal

from reportgen.rendering.charts.axes import Axis
from reportgen.rendering.document import Cell, IntervalBar, KeyFigure, Row, RowKind, Tick
from reportgen.rendering.words.scaled_counts import ScaledCounts
from reportgen.rendering.words.wording import UNDEFINED, Wording
from reportgen.report.figures import Contrast, Estimate
from reportgen.report.judgements import against_champion, reading_of
from reportgen.resources import translatable as _

_READINGS = {
    "better": _("Better"),
    "worse": _("Worse"),
    "unclear": _("No clear change"),
    "higher": _("Higher"),
    "lower": _("Lower"),
}
_COMPARISONS = {
    "better": _("Better than the current model's {number}"),
    "worse": _("Worse than the current model's {number}"),
    "unclear": _("No clear change from the current model's {number}"),
}
HOW_TO_READ_BARS = _(
    "The dot is the result, and the bar the range in which the true figure is likely to lie."
)
# Two labels under an interval bar overlap if they are closer than this percentage of its width.
_ROOM_FOR_LABEL = 24


def text_cell(text: str, detail: str = "") -> Cell:
    return Cell(text, detail, "text")


def named_row(name: str, *cells: Cell, detail: str = "", kind: RowKind = "") -> Row:
    return Row([text_cell(name, detail), *cells], kind)


def reading_cell(words: Wording, contrast: Contrast) -> Cell:
    reading = reading_of(contrast)
    status = contrast.reading if reading == contrast.reading else "unclear"
    return Cell(words.say(_READINGS[reading]), kind="text", status=status)


def figure_cell(
    words: Wording, key: str, estimate: Estimate | None, *, signed: bool = False, decimals: int | None = None
) -> Cell:
    """Return a figure with its interval or, if it has no value, with the reason."""
    if estimate is None:
        return Cell(UNDEFINED)
    if estimate.value is None:
        return Cell(UNDEFINED, words.note(estimate.note) if estimate.note else "")
    show = words.difference if signed else words.figure
    return Cell(show(key, estimate.value, decimals), words.interval(key, estimate, decimals, signed=signed))


def bare_cell(words: Wording, key: str, estimate: Estimate | None) -> Cell:
    """Return a figure without its interval."""
    return Cell(words.figure(key, estimate.value if estimate else None))


def bar_cell(
    words: Wording,
    estimate: Estimate,
    axis: Axis,
    mark: tuple[float, str] | None,
    wanted: Literal["above", "below"] | None = None,
) -> Cell:
    """Return an interval bar. Its scale names the mark, and each end that does not run into the mark."""

    def place(value: float) -> float:
        return round(axis.place(value), 1)

    if (value := estimate.value) is None:
        return Cell(kind="bar")
    scale = [Tick(axis.label(end, words.language), place(end)) for end in (axis.low, axis.high)]
    if mark:
        scale = [end for end in scale if abs(end.place - place(mark[0])) > _ROOM_FOR_LABEL]
        scale.append(Tick(mark[1], place(mark[0]), is_mark=True))
    low, high = (place(value if bound is None else bound) for bound in (estimate.low, estimate.high))
    bar = IntervalBar(low, place(value), high, scale, place(mark[0]) if mark else None, wanted)
    return Cell(kind="bar", bar=bar)


def key_figure(key: str, words: Wording) -> KeyFigure:
    """Return a metric as a large number of page 1, beside the champion's if there is one."""
    figure = KeyFigure(words.plain_name(key), words.shown(key))
    contrast = against_champion(words.report, key, words.report.operating)
    return with_champion(figure, words.figure(key, contrast.theirs), contrast, words) if contrast else figure


def count_figure(
    name: str, meaning: str, counted: ScaledCounts, cell: int, key: str, words: Wording, *, price: str = ""
) -> KeyFigure:
    """Return one of the scaled counts as a large number. Metric `key` judges it against the champion's.

    The count is not called better if the model is clearly worse on metric `price`, which pays for it.
    """
    ours, *theirs = counted.shown(words, *(counts[cell] for counts in counted.models))
    figure, report = KeyFigure(name, ours, meaning), words.report
    contrast = against_champion(report, key, report.operating)
    paid = against_champion(report, price, report.operating) if price else None
    if contrast and paid and (contrast.reading, paid.reading) == ("better", "worse"):
        contrast = None
    return with_champion(figure, theirs[0], contrast, words) if theirs else figure


def with_champion(figure: KeyFigure, theirs: str, contrast: Contrast | None, words: Wording) -> KeyFigure:
    """Add the champion's number to a key figure. Without a contrast, neither is called the better."""
    reading = contrast.reading if contrast and reading_of(contrast) in _COMPARISONS else ""
    sentence = _COMPARISONS.get(reading, _("Current model: {number}"))
    return replace(figure, comparison=words.say(sentence, number=theirs), reading=reading)
