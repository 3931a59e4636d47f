"""All labels on one chart, and each label's own precision-recall curve."""

import numpy as np

from reportgen.rendering.charts.axes import Axis
from reportgen.rendering.charts.chart import Chart
from reportgen.rendering.charts.curves import along, from_zero, has_both_classes, prevalence_of
from reportgen.rendering.charts.plot import HALF, LARGE, Plot
from reportgen.rendering.document import (
    Part,
    in_pairs,
)
from reportgen.rendering.words.user_text import short_name
from reportgen.rendering.words.wording import Wording
from reportgen.report.judgements import figures_at, labels_to_judge, value_of, weakest_labels
from reportgen.report.model import Curve

_FEWEST_SCATTERED = 5
_MOST_NAMED = 3
_MOST_CURVES = 4
_SKETCH = (64, 22)


def all_labels(words: Wording) -> Chart | None:
    say, report = words.say, words.report
    judged = [(*place, name) for name in labels_to_judge(report) if (place := _operating_point(name, words))]
    if len(judged) < _FEWEST_SCATTERED:
        return None
    plot, (recalls, precisions, _names) = (
        Plot(words, Axis(), Axis(), (LARGE[0], 170)),
        zip(*judged, strict=True),
    )
    plot.scatter(recalls, precisions)
    plot.points(judged[:_MOST_NAMED])
    title = say(
        "From label to label, the model catches between {low:share} and {high:share} of the cases",
        low=min(recalls),
        high=max(recalls),
    )
    note = words.sentences(
        say("Each dot is a label, and the top right corner is perfect."),
        say("Labels that are never given or have too few cases are left out.")
        if len(judged) < len(report.data.classes)
        else "",
    )
    return plot.chart(title, *_axis_titles(words), note)


def weakest_curves(words: Wording) -> list[Part]:
    charts = []
    for name in weakest_labels(words.report)[:_MOST_CURVES]:
        if curve := _curve(name, words):
            plot = _drawn(curve, name, words, HALF, words.say("At its threshold"))
            plot.level(share := prevalence_of(curve), words.say("At random ({share:share})", share=share))
            area = value_of(words.report.candidate.classes[name].overall, "average_precision")
            title = words.say(
                "“{name}” has an average precision of {value}",
                name=short_name(name, 20),
                value=words.figure("average_precision", area),
            )
            charts.append(plot.chart(title, *_axis_titles(words)))
    return in_pairs(*charts)


def sketch(name: str, words: Wording) -> str:
    """Draw a label's curve without axes, small enough for a table cell."""
    curve = _curve(name, words)
    return _drawn(curve, name, words, _SKETCH).sketch() if curve else ""


def _curve(name: str, words: Wording) -> Curve | None:
    curve = words.report.multilabel.curves.get(name) if words.report.multilabel else None
    return curve if curve and has_both_classes(curve) else None


def _drawn(curve: Curve, name: str, words: Wording, size: tuple[int, int], key: str = "") -> Plot:
    plot = Plot(words, Axis(), Axis(), size)
    precision, recall = along(curve, "precision"), along(curve, "recall")
    defined = ~np.isnan(precision)
    plot.steps(from_zero(recall[defined]), precision[defined], "main" if key else "thin")
    if place := _operating_point(name, words):
        plot.scatter(place[:1], place[1:], key, 7 if key else 4)
    return plot


def _operating_point(name: str, words: Wording) -> tuple[float, float] | None:
    figures = figures_at(words.report.candidate.classes[name], words.report.operating)
    recall, precision = value_of(figures, "recall"), value_of(figures, "precision")
    return None if recall is None or precision is None else (recall, precision)


def _axis_titles(words: Wording) -> tuple[str, str]:
    return words.say("Recall (share caught)"), words.say("Precision (share right, when given)")
