"""What changes as the threshold moves."""

from math import ceil, log10

import numpy as np

from reportgen.rendering.charts.axes import Axis
from reportgen.rendering.charts.chart import Chart
from reportgen.rendering.charts.curves import along, from_zero, has_both_classes, prevalence_of
from reportgen.rendering.charts.plot import Plot
from reportgen.rendering.sections.marked_thresholds import marked_points
from reportgen.rendering.words.wording import Wording
from reportgen.report.judgements import cheapest_threshold, value_of
from reportgen.report.model import Curve
from reportgen.stats import catalogue


def threshold_charts(words: Wording) -> list[Chart]:
    """The trade-off, and beside it the cost or, with no costs, the gains."""
    curve = words.report.curve
    if curve is None or not has_both_classes(curve):
        return []
    return [_trade_off(curve, words), gains(curve, words) if curve.cost is None else _cost(curve, words)]


def _trade_off(curve: Curve, words: Wording) -> Chart:
    report, say = words.report, words.say
    scores = np.array(curve.threshold)
    low, high = (0.0, 1.0) if report.data.scale == "probability" else (scores.min(), scores.max())
    if high - low <= 1e-9 * abs(high):
        low, high = low - max(1, abs(low) / 2), high + max(1, abs(high) / 2)
    precision, recall = along(curve, catalogue.precision), along(curve, catalogue.recall)
    plot = Plot(words, Axis(low, high, percent=False), Axis())
    # Between two stored scores, the counts are those of the stricter.
    edges = [*scores, high if words.flags_low_scores else low]
    plot.steps(edges, recall, "main", words.metric("recall"))
    plot.steps(edges, precision, "second", words.metric("precision"))
    if words.operating and words.operating.value is not None:
        plot.upright(words.operating.value, say("Operating threshold"))
    if (met := np.flatnonzero((recall >= precision) & (recall > 0))).size and met[0] > np.argmax(recall > 0):
        crossing = float(scores[met[0]])
        # Two digits of the distance to the nearer end of the axis.
        room = min(crossing - low, high - crossing) or high - low
        title = say(
            "Recall and precision meet at a threshold of about {value}",
            value=words.score(round(crossing, 2 - ceil(log10(room)))),
        )
    elif words.flags_low_scores:
        title = say("Recall rises with the threshold")
    else:
        title = say("Recall falls as the threshold rises")
    return plot.chart(title, say("Threshold"), say("Precision and recall"))


def _cost(curve: Curve, words: Wording) -> Chart:
    report, say = words.report, words.say
    workload, cost = along(curve, catalogue.flag_rate), np.array(curve.cost)
    if (nothing := value_of(report.baselines.get("nothing", {}), "cost")) is not None:
        workload, cost = from_zero(workload), np.concatenate([[nothing], cost])
    cheapest = int(np.argmin(cost))
    points = marked_points(report, "flag_rate", "cost")
    reach = _reach(words, workload[cheapest])
    top = max([*cost[workload <= reach], *(y for x, y, _name in points if x <= reach), cost[0]]) * 1.08
    plot = Plot(words, Axis(0, reach), Axis(0, top or 1, percent=False))
    plot.line(workload, cost, "main", say("This model"))
    if nothing is not None:
        plot.level(nothing, say("Flagging nothing"))
    _capacity_line(plot, words)
    plot.points(points)
    currency = report.settings.costs.currency if report.settings.costs else None
    y_title = (
        say("Cost of errors ({currency})", currency=currency[:12]) if currency else say("Cost of errors")
    )
    title = say("Cost is lowest when about {share:share} of cases are flagged", share=workload[cheapest])
    if (chosen := cheapest_threshold(report)) is not None:
        # The table shows this workload. The curve's own lowest point would be a second, and hindsight.
        share = value_of(report.candidate.at[chosen.name], "flag_rate")
        title = say(
            "“{name}”, chosen for the lowest cost, flags {share:share}",
            name=words.threshold(chosen.name),
            share=share,
        )
    return plot.chart(title, say("Workload (share of cases flagged)"), y_title)


def gains(curve: Curve, words: Wording) -> Chart:
    report, say = words.report, words.say
    reach = _reach(words, 2 * prevalence_of(curve))
    workload, recall = (from_zero(along(curve, rate)) for rate in (catalogue.flag_rate, catalogue.recall))
    plot = Plot(words, Axis(0, reach), Axis())
    plot.line(workload, recall, "main", say("This model"))
    plot.line([0, reach], [0, reach], "reference", say("At random"))
    _capacity_line(plot, words)
    plot.points(marked_points(report, "flag_rate", "recall"), rising=True)
    if (lift := words.value("lift")) is None:
        title = say("Gains: what each workload catches")
    else:
        title = say(
            "Lift: the model catches {lift} times what chance would", lift=words.language.number(lift, 1)
        )
    return plot.chart(
        title, say("Workload (share of cases flagged)"), say("Recall (share of positives caught)")
    )


def _reach(words: Wording, of_interest: float) -> float:
    """With rare positives, all that matters happens at a small workload."""
    operating = words.value("flag_rate") or 0
    return min(1.0, 2.5 * max(of_interest, operating, words.report.capacity or 0)) or 1.0


def _capacity_line(plot: Plot, words: Wording) -> None:
    if words.report.capacity is not None:
        plot.upright(words.report.capacity, words.say("Capacity"))
