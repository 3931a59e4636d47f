"""The few thresholds that charts name and that wide tables show side by side."""

from reportgen.rendering.words.wording import Wording
from reportgen.report.judgements import figures_at, has_own_decisions, value_of
from reportgen.report.model import Report, Threshold

_MOST_MARKED = 5


def in_order(report: Report) -> list[Threshold]:
    """Return the thresholds from the lowest up, followed by the rules that no threshold meets."""
    return sorted(report.thresholds, key=lambda each: (each.value is None, each.value or 0))


def marked(report: Report) -> list[str]:
    """Choose the thresholds to mark: the operating one, those that gates name, and then the first in the
    settings.
    """
    usable = [each.name for each in report.thresholds if each.value is not None]
    gated = {gate.threshold for gate in report.gates}
    return sorted(usable, key=lambda name: (name != report.operating, name not in gated))[:_MOST_MARKED]


def thresholds_in_tables(report: Report) -> list[str]:
    """Return the marked thresholds in ascending order.

    An empty name comes first if no threshold is operating.
    """
    chosen, own = marked(report), [""] if report.operating is None else []
    return [*own, *(each.name for each in in_order(report) if each.name in chosen)]


def decisions_name(words: Wording) -> str:
    """Return the name of the row or column for the decisions that the model made without a threshold."""
    return (
        words.say("The model's own decisions") if has_own_decisions(words.report) else words.say("This model")
    )


def marked_points(report: Report, x: str, y: str) -> list[tuple[float, float, str]]:
    points = []
    for name in marked(report):
        figures = figures_at(report.candidate, name)
        across, up = value_of(figures, x), value_of(figures, y)
        if across is not None and up is not None:
            points.append((across, up, name))
    return points
