"""Lines to draw, as ratios of a Curve's stored counts."""

import numpy as np

from reportgen.rendering.charts.plot import Plot
from reportgen.rendering.exhibits import Style
from reportgen.report.model import Curve
from reportgen.stats import catalogue
from reportgen.stats.arrays import Floats
from reportgen.stats.metric import Counts, Rate

_F1_LEVELS = (0.2, 0.4, 0.6, 0.8)


def counts(curve: Curve) -> Counts:
    tp, fp = np.array(curve.tp), np.array(curve.fp)
    return Counts(tp, fp, curve.positives - tp, curve.negatives - fp)


def along(curve: Curve, rate: Rate) -> Floats:
    """NaN, which is not drawn, where the rate is undefined."""
    with np.errstate(invalid="ignore", divide="ignore"):
        return rate.value(counts(curve))


def from_zero(values: Floats) -> Floats:
    return np.concatenate([[0.0], values])


def has_both_classes(curve: Curve) -> bool:
    return curve.positives > 0 and curve.negatives > 0


def draw_precision_recall(plot: Plot, curve: Curve, style: Style) -> None:
    """In steps, so that the area beneath is average precision."""
    precision, recall = along(curve, catalogue.precision), along(curve, catalogue.recall)
    defined = ~np.isnan(precision)
    precision = precision[defined]
    plot.line(from_zero(recall[defined]), np.concatenate([precision[:1], precision]), style, "steps-pre")


def draw_f1_contours(plot: Plot) -> None:
    for level in _F1_LEVELS:
        recall = level / 2 + np.geomspace(level / (2 - level) - level / 2, 1 - level / 2, 24)
        precision = level * recall / (2 * recall - level)
        plot.line(recall, precision, "faint")
        plot.label(1, precision[-1], f"{level:g}")
