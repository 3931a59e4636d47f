"""The stored counts behind the HTML's what-if slider."""

from dataclasses import replace

from reportgen.rendering.charts.curves import has_both_classes, precision_recall_chart
from reportgen.rendering.charts.plot import HALF
from reportgen.rendering.words.wording import Wording


def explorer(words: Wording) -> dict[str, object] | None:
    curve = words.report.curve
    if curve is None or not has_both_classes(curve):
        return None
    start = len(curve.threshold) // 2
    if words.operating and words.operating.value is not None:
        # By counts, not by value: a float32 score may meet a threshold that it is a hair below.
        tp, fp = words.figures["tp"].value or 0, words.figures["fp"].value or 0
        start = min(
            range(len(curve.threshold)),
            key=lambda n: (
                abs(curve.tp[n] - tp) + abs(curve.fp[n] - fp),
                abs(curve.threshold[n] - (words.figures["threshold"].value or 0)),
            ),
        )
    chart = precision_recall_chart("", [("", curve)], words, HALF)
    return {"stored": {"curve": curve.model_dump(), "start": start}, "chart": replace(chart, legend=())}
