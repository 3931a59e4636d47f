"""The few thresholds that charts name and that wide tables show side by side."""

from reportgen.rendering.words.wording import Wording
from reportgen.report.judgements import figures_at, has_own_decisions, value_of
from reportgen.report.model import Report, Threshold

_MOST_MARKED = 5


def in_order(report: Report) -> list[Threshold]:
    """Lowest first; rules that cannot be met last."""
    return sorted(report.thresholds, key=lambda each: (each.value is None, each.value or 0))


def marked(report: Report) -> list[str]:
    """The operating threshold, those of gates, and then the first that were set."""
    usable = [each.name for each in report.thresholds if each.value is not None]
    gated = {gate.threshold for gate in report.gates}
    return sorted(usable, key=lambda name: (name != report.operating, name not in gated))[:_MOST_MARKED]


def tabled(report: Report) -> list[str]:
    """The marked thresholds in the order of every table. With none operating, the empty name comes first."""
    chosen, own = marked(report), [""] if report.operating is None else []
    return [*own, *(each.name for each in in_order(report) if each.name in chosen)]


def decisions_name(words: Wording) -> str:
    """What a table calls the decisions that no threshold made."""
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
