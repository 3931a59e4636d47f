"""Predicted against actual values, and the errors by size of prediction and over time."""

import numpy as np

from reportgen.rendering.charts.axes import Axis
from reportgen.rendering.charts.chart import Chart
from reportgen.rendering.charts.plot import HALF, LARGE, WIDE, Plot
from reportgen.rendering.charts.trend import trend_plot
from reportgen.rendering.regression.terms import details_of, in_unit, titled, tolerance_of, tolerance_text
from reportgen.rendering.words.user_text import short_name
from reportgen.rendering.words.wording import Wording
from reportgen.report.figures import Estimate
from reportgen.report.judgements import periods_of
from reportgen.resources import translatable as _

_MOST_PERIODS = 120
_BY_SIZE = {
    "mae": _("The average error is {first} for the lowest predictions and {last} for the highest"),
    "bias": _("Bias is {first} for the lowest predictions and {last} for the highest"),
    "interval_coverage": _("Range coverage is {first} for the lowest predictions and {last} for the highest"),
}


def predicted_against_actual(words: Wording) -> Chart:
    say, grid, r2 = words.say, details_of(words).density, words.value("r2")
    axis, side = Axis(grid.low, grid.high, percent=False), (grid.high - grid.low) / grid.bins
    plot = Plot(words, axis, axis, LARGE)
    plot.shades([(grid.low + x * side, grid.low + y * side, share) for x, y, share in grid.cells], side)
    plot.line([grid.low, grid.high], [grid.low, grid.high], "fourth", say("Exactly right"))
    if tolerance := tolerance_of(words):
        actual = np.linspace(grid.low, grid.high, 101)
        allowed = tolerance.amount * (np.abs(actual) if tolerance.is_relative else 1)
        for ends in (actual - allowed, actual + allowed):
            plot.line(np.where((grid.low <= ends) & (ends <= grid.high), ends, np.nan), actual, "second")
        plot.key("second", say("Within {tolerance}", tolerance=tolerance_text(tolerance, words)))
    title = (
        say("The predictions explain {share} of the variation in actual values", share=words.share(r2, 0))
        if r2 is not None and r2 > 0
        else say("The predictions are no closer to the actual values than their mean is")
    )
    note = words.sentences(
        say("Darker squares hold more cases. Above the dotted line, the prediction was too low."),
        say("{share} of cases lie beyond the chart.", share=words.share(grid.outside))
        if grid.outside
        else "",
    )
    return plot.chart(title, titled(say("Predicted"), words), titled(say("Actual"), words), note)


def by_size(words: Wording) -> list[Chart]:
    bias = size_chart("bias", (0.0, words.say("No bias")), words)
    mae = size_chart("mae", (words.value("mae") or 0.0, words.say("All cases")), words)
    return [mae, bias] if mae and bias else []


def size_chart(
    key: str, level: tuple[float, str], words: Wording, size: tuple[int, int] = HALF
) -> Chart | None:
    if len(bands := details_of(words).by_size) < 2:
        return None
    places, figures = [band.predicted for band in bands], [band.figures[key] for band in bands]
    # Predictions may be of any sign, as a bias may.
    across = Axis.around("bias", [Estimate(place) for place in places], None)
    plot = Plot(words, across, Axis.around(key, figures, level[0]), size)
    plot.intervals(places, figures, words.say("Similar cases"))
    plot.level(*level)
    first, last = (words.figure(key, each.value) for each in (figures[0], figures[-1]))
    title = words.say(_BY_SIZE[key], first=first, last=last)
    return plot.chart(title, titled(words.say("Predicted"), words), words.metric(key))


def bias_over_time(words: Wording) -> Chart | None:
    """The size of the errors over time is drawn with the other slices."""
    over_time = next((each for each in words.report.slices if each.kind == "period"), None)
    periods = periods_of(over_time)[-_MOST_PERIODS:] if over_time else []
    if over_time is None or len(periods) < 2:
        return None
    named = [(group.name, group.candidate.overall["bias"]) for group in periods]
    plot = trend_plot("bias", named, words, (WIDE[0], 80), 0.0)
    plot.intervals(range(len(named)), [each for _name, each in named], words.metric("bias"))
    plot.level(0.0, words.say("No bias"))
    large = [each for each, group in zip(named, periods, strict=True) if not group.small]
    name, furthest = max(large or named, key=lambda each: abs(each[1].value or 0.0))
    title = words.say(
        "Bias is furthest from zero in {period}, at {bias}",
        period=name,
        bias=in_unit(furthest.value, words, "bias"),
    )
    note = (
        words.say("The title leaves out periods with too few cases to judge.")
        if 0 < len(large) < len(named)
        else ""
    )
    return plot.chart(title, short_name(over_time.name), words.metric("bias"), note)
