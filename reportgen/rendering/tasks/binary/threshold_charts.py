"""The few thresholds that are marked, the charts of what changes as one moves, and the explorer."""

from dataclasses import replace
from math import ceil, log10

import numpy as np

from reportgen.rendering.charts.axes import Axis
from reportgen.rendering.charts.chart import Chart
from reportgen.rendering.charts.curves import (
    along,
    from_zero,
    has_both_classes,
    precision_recall_chart,
    prevalence_of,
)
from reportgen.rendering.charts.plot import HALF, Plot
from reportgen.rendering.document import Explorer
from reportgen.rendering.words.wording import Wording
from reportgen.report.judgements import cheapest_threshold, figures_at, has_own_decisions, value_of
from reportgen.report.model import Curve, Report, Threshold

_MOST_MARKED = 5


def in_order(report: Report) -> list[Threshold]:
    """Return the thresholds from the lowest up, followed by the rules that no threshold meets."""
    return sorted(report.thresholds, key=lambda each: (each.value is None, each.value or 0))


def marked(report: Report) -> list[str]:
    """Choose the few thresholds that charts name: the operating one, those of gates, and then the rest."""
    usable = [each.name for each in report.thresholds if each.value is not None]
    gated = {gate.threshold for gate in report.gates}
    return sorted(usable, key=lambda name: (name != report.operating, name not in gated))[:_MOST_MARKED]


def thresholds_in_tables(report: Report) -> list[str]:
    """Return the marked thresholds in ascending order, after an empty name if none is operating."""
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


def threshold_charts(words: Wording) -> list[Chart]:
    """Return the chart of precision and recall, and a chart of the cost or, without costs, of the gains."""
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
    precision, recall = along(curve, "precision"), along(curve, "recall")
    plot = Plot(words, Axis(low, high, percent=False), Axis())
    # A threshold between two stored scores flags the same cases as the stricter of the two.
    edges = [*scores, high if words.flags_low_scores else low]
    plot.steps(edges, recall, "main", words.metric("recall"))
    plot.steps(edges, precision, "second", words.metric("precision"))
    if words.operating and words.operating.value is not None:
        plot.upright(words.operating.value, say("Operating threshold"))
    if (met := np.flatnonzero((recall >= precision) & (recall > 0))).size and met[0] > np.argmax(recall > 0):
        crossing = float(scores[met[0]])
        # The crossing is rounded to two digits of its distance from the nearer end of the axis.
        room = min(crossing - low, high - crossing) or high - low
        title = say(
            "Recall and precision meet at a threshold of about {value}",
            value=words.score(round(crossing, 2 - ceil(log10(room)))),
        )
    elif words.flags_low_scores:
        title = say("Recall rises with the threshold")
    else:
        title = say("Recall falls as the threshold rises")
    return plot.chart(title, say("Threshold"), say("Precision and recall"), name="trade_off")


def _cost(curve: Curve, words: Wording) -> Chart:
    report, say = words.report, words.say
    workload, cost = along(curve, "flag_rate"), np.array(curve.cost)
    if (nothing := value_of(report.baselines.get("nothing", {}), "cost")) is not None:
        workload, cost = from_zero(workload), np.concatenate([[nothing], cost])
    cheapest = int(np.argmin(cost))
    points = marked_points(report, "flag_rate", "cost")
    reach = _axis_end(words, workload[cheapest])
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
        # The title quotes the workload that the table shows. The curve's own lowest point would be a second
        # figure for the same thing, and one that was chosen with hindsight.
        share = value_of(report.candidate.at[chosen.name], "flag_rate")
        title = say(
            "“{name}”, chosen for the lowest cost, flags {share:share}",
            name=words.threshold(chosen.name),
            share=share,
        )
    return plot.chart(title, say("Workload (share of cases flagged)"), y_title, name="cost_curve")


def gains(curve: Curve, words: Wording) -> Chart:
    report, say = words.report, words.say
    reach = _axis_end(words, 2 * prevalence_of(curve))
    workload, recall = (from_zero(along(curve, rate)) for rate in ("flag_rate", "recall"))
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
        title,
        say("Workload (share of cases flagged)"),
        say("Recall (share of positives caught)"),
        name="gains",
    )


def _axis_end(words: Wording, of_interest: float) -> float:
    """Return where the workload axis ends. With rare positives, only small workloads matter."""
    operating = words.value("flag_rate") or 0
    return min(1.0, 2.5 * max(of_interest, operating, words.report.capacity or 0)) or 1.0


def _capacity_line(plot: Plot, words: Wording) -> None:
    if words.report.capacity is not None:
        plot.upright(words.report.capacity, words.say("Capacity"))


def explorer(words: Wording) -> Explorer | None:
    curve = words.report.curve
    if curve is None or not has_both_classes(curve):
        return None
    start = len(curve.threshold) // 2
    if words.operating and words.operating.value is not None:
        # The start is found by its counts, because a float32 score that is a hair below the threshold can
        # still meet it.
        tp, fp = words.figures["tp"].value or 0, words.figures["fp"].value or 0
        start = min(
            range(len(curve.threshold)),
            key=lambda n: (
                abs(curve.tp[n] - tp) + abs(curve.fp[n] - fp),
                abs(curve.threshold[n] - (words.figures["threshold"].value or 0)),
            ),
        )
    chart = precision_recall_chart("", [("", curve)], words, HALF)
    return Explorer(replace(chart, legend=()), curve.model_dump(), start)
