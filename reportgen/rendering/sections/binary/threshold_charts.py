"""What changes as the threshold moves."""

from math import ceil, log10

import numpy as np

from reportgen.rendering.charts.curves import along, from_zero, has_both_classes
from reportgen.rendering.charts.plot import HALF, WIDE, Axis, Plot, plotting
from reportgen.rendering.exhibits import Chart, Key
from reportgen.rendering.sections.marked_thresholds import marked_points
from reportgen.rendering.words.wording import Wording, figures_at, value_of
from reportgen.report.model import Curve
from reportgen.stats import catalogue


def threshold_charts(words: Wording) -> list[Chart]:
    """Two, or three of which the first is wide."""
    curve = words.report.curve
    if curve is None or not has_both_classes(curve):
        return []
    if curve.cost is None:
        return [_trade_off(curve, words, HALF), _gains(curve, words)]
    return [_trade_off(curve, words, WIDE), _cost(curve, words), _gains(curve, words)]


def _trade_off(curve: Curve, words: Wording, size: tuple[int, int]) -> Chart:
    report, say = words.report, words.say
    scores = np.array(curve.threshold)
    low, high = (0.0, 1.0) if report.data.scale == "probability" else (scores.min(), scores.max())
    if high - low <= 1e-9 * abs(high):
        low, high = low - max(1, abs(low) / 2), high + max(1, abs(high) / 2)
    precision, recall = along(curve, catalogue.precision), along(curve, catalogue.recall)
    with plotting(words.language, words.colours, Axis(low, high, percent=False), Axis(), size) as plot:
        # Between two stored scores, the counts are those of the higher.
        plot.line([*scores, low], [*recall, recall[-1]], "main", "steps-post")
        plot.line([*scores, low], [*precision, precision[-1]], "second", "steps-post")
        legend = [Key("main", words.metric("recall")), Key("second", words.metric("precision"))]
        if words.operating and words.operating.value is not None:
            plot.upright(words.operating.value)
            legend.append(Key("limit", say("Operating threshold")))
        plot.points(marked_points(report, "threshold", "recall"))
        svg = plot.svg()
    if (met := np.flatnonzero((recall >= precision) & (recall > 0))).size and met[0] > np.argmax(recall > 0):
        crossing = float(scores[met[0]])
        # Two digits of the distance to the nearer end of the axis.
        room = min(crossing - low, high - crossing) or high - low
        title = say(
            "Recall and precision meet at a threshold of about {value}",
            value=words.score(round(crossing, 2 - ceil(log10(room)))),
        )
    else:
        title = say("Recall falls as the threshold rises")
    return Chart(title, say("Threshold"), say("Precision and recall"), svg, legend)


def _cost(curve: Curve, words: Wording) -> Chart:
    report, say = words.report, words.say
    workload, cost = along(curve, catalogue.flag_rate), np.array(curve.cost)
    if (nothing := value_of(report.baselines.get("nothing", {}), "cost")) is not None:
        workload, cost = from_zero(workload), np.concatenate([[nothing], cost])
    cheapest = int(np.argmin(cost))
    points = marked_points(report, "flag_rate", "cost")
    reach = _reach(words, workload[cheapest])
    top = max([*cost[workload <= reach], *(y for x, y, _letter in points if x <= reach), cost[0]]) * 1.08
    with plotting(words.language, words.colours, Axis(0, reach), Axis(0, top or 1, percent=False)) as plot:
        plot.line(workload, cost, "main")
        legend = [Key("main", say("This model"))]
        if nothing is not None:
            plot.level(nothing)
            legend.append(Key("reference", say("Flagging nothing")))
        legend += _capacity_line(plot, words)
        plot.points(points)
        svg = plot.svg()
    currency = report.settings.costs.currency if report.settings.costs else None
    y_title = (
        say("Cost of errors ({currency})", currency=currency[:12]) if currency else say("Cost of errors")
    )
    title = say("Cost is lowest when about {share:share} of cases are flagged", share=workload[cheapest])
    return Chart(title, say("Workload (share of cases flagged)"), y_title, svg, legend)


def _gains(curve: Curve, words: Wording) -> Chart:
    report, say = words.report, words.say
    reach = _reach(words, 2 * curve.positives / (curve.positives + curve.negatives))
    workload, recall = (from_zero(along(curve, rate)) for rate in (catalogue.flag_rate, catalogue.recall))
    with plotting(words.language, words.colours, Axis(0, reach), Axis()) as plot:
        plot.line(workload, recall, "main")
        plot.line([0, reach], [0, reach], "reference")
        legend = [
            Key("main", say("This model")),
            Key("reference", say("At random")),
            *_capacity_line(plot, words),
        ]
        plot.points(marked_points(report, "flag_rate", "recall"), rising=True)
        svg = plot.svg()
    if (lift := value_of(figures_at(report.candidate, report.operating), "lift")) is None:
        title = say("Gains: what each workload catches")
    else:
        title = say(
            "Lift: the model catches {lift} times what chance would", lift=words.language.number(lift, 1)
        )
    return Chart(
        title, say("Workload (share of cases flagged)"), say("Gains (share of positives caught)"), svg, legend
    )


def _reach(words: Wording, of_interest: float) -> float:
    """With rare positives, all that matters happens at a small workload."""
    operating = value_of(words.figures, "flag_rate") or 0
    return min(1.0, 2.5 * max(of_interest, operating, words.report.capacity or 0)) or 1.0


def _capacity_line(plot: Plot, words: Wording) -> list[Key]:
    if words.report.capacity is None:
        return []
    plot.upright(words.report.capacity)
    return [Key("limit", words.say("Capacity"))]
