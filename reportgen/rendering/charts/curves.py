"""Rates along a stored Curve, and the precision-recall chart that several tasks show."""

from collections.abc import Sequence

import numpy as np

from reportgen.rendering.charts.axes import Axis
from reportgen.rendering.charts.chart import Chart
from reportgen.rendering.charts.drawing import SERIES_STYLES
from reportgen.rendering.charts.plot import Plot, Point
from reportgen.rendering.words.wording import Wording
from reportgen.report.model import Curve
from reportgen.stats.arrays import Floats
from reportgen.stats.metrics.metric_kinds import Counts, Rate
from reportgen.stats.metrics.registry import SHIPPED

_F1_LEVELS = (0.2, 0.4, 0.6, 0.8)


def counts(curve: Curve) -> Counts:
    """Return the four counts of the confusion matrix at each threshold of a curve."""
    tp, fp = np.array(curve.tp), np.array(curve.fp)
    return Counts(tp, fp, curve.positives - tp, curve.negatives - fp)


def along(curve: Curve, key: str) -> Floats:
    """Return a rate at each threshold of a curve. Where it is undefined it is NaN, which is not drawn."""
    with np.errstate(invalid="ignore", divide="ignore"):
        return SHIPPED.as_kind(key, Rate).value(counts(curve))


def from_zero(values: Floats) -> Floats:
    """Put a zero before the values, for the point at which nothing is flagged."""
    return np.concatenate([[0.0], values])


def has_both_classes(curve: Curve) -> bool:
    return curve.positives > 0 and curve.negatives > 0


def prevalence_of(curve: Curve) -> float:
    return curve.positives / (curve.positives + curve.negatives)


def precision_recall_steps(curve: Curve) -> tuple[Floats, Floats]:
    precision, recall = along(curve, "precision"), along(curve, "recall")
    defined = ~np.isnan(precision)
    return from_zero(recall[defined]), precision[defined]


def precision_recall_chart(
    title: str,
    curves: Sequence[tuple[str, Curve]],
    words: Wording,
    size: tuple[int, int],
    points: Sequence[Point] | None = None,
    note: str = "",
) -> Chart:
    """Draw up to four curves in steps, so that the area beneath each is its average precision.

    Pass `points` only if all curves come from the same test data. They then share one line for guessing.
    """
    say, plot = words.say, Plot(words, Axis(), Axis(), size)
    for (name, curve), style in zip(curves, SERIES_STYLES, strict=False):
        plot.steps(*precision_recall_steps(curve), style, name)
    if points is not None:
        share = prevalence_of(curves[0][1])
        plot.level(share, say("At random ({share:share})", share=share))
        plot.points(points)
    for level in _F1_LEVELS:
        recall = level / 2 + np.geomspace(level / (2 - level) - level / 2, 1 - level / 2, 24)
        precision = level * recall / (2 * recall - level)
        plot.line(recall, precision, "faint")
        plot.label(1, precision[-1], words.language.number(level, 1))
    plot.key("faint", say("Equal F1"))
    x_title = say("Recall (share of positives caught)")
    return plot.chart(
        title, x_title, say("Precision (share of flags that are right)"), note, name="precision_recall"
    )
