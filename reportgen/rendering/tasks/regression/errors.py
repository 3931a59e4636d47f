"""A regression's errors: their size and direction, the worst of them, and the model's own ranges."""

import numpy as np

from reportgen.rendering.cells import bare_cell, text_cell
from reportgen.rendering.charts.axes import Axis
from reportgen.rendering.charts.chart import Chart
from reportgen.rendering.charts.plot import HALF, LARGE, WIDE, Plot, trend_plot
from reportgen.rendering.document import Cell, Part, Row, Section, Table, in_pairs
from reportgen.rendering.sections.metric_tables import measures_table
from reportgen.rendering.tasks.regression.amounts import (
    details_of,
    in_unit,
    titled,
    tolerance_of,
    tolerance_text,
)
from reportgen.rendering.tasks.regression.first_page import largest_error, outcome_sentence
from reportgen.rendering.words.user_text import short_name
from reportgen.rendering.words.wording import Wording
from reportgen.report.figures import Estimate
from reportgen.report.judgements import periods_of, value_of
from reportgen.resources import translatable as _

_MOST_PERIODS = 120
_BY_SIZE = {
    "mae": _("The average error is {first} for the lowest predictions and {last} for the highest"),
    "bias": _("Bias is {first} for the lowest predictions and {last} for the highest"),
    "interval_coverage": _("Range coverage is {first} for the lowest predictions and {last} for the highest"),
}


def errors(words: Wording) -> Section:
    return Section.of(
        words.say("Errors"),
        outcome_sentence(words),
        _predicted_against_actual(words),
        *in_pairs(
            _size_chart("mae", (words.value("mae") or 0.0, words.say("All cases")), words),
            _size_chart("bias", (0.0, words.say("No bias")), words),
        ),
        _bias_over_time(words),
        _tails(words),
        _baselines(words),
    )


def appendix_parts(words: Wording) -> list[Part | None]:
    say, comparison = words.say, words.report.comparison
    columns = {say("This model"): words.figures}
    if comparison:
        columns[say("Current model")] = comparison.champion.overall
    undefined = (
        say(
            "{metric} cannot be measured, because {why}.",
            metric=words.metric(key),
            why=words.note(found.note),
        )
        for key, found in words.figures.items()
        if found.value is None and found.note
    )
    note = words.sentences(say("Small figures are 95% intervals."), *undefined)
    return [measures_table(say("Every measure of error"), words, columns, {}, note)]


def _tails(words: Wording) -> Table | None:
    if not (tails := details_of(words).tails):
        return None
    say, named = words.say, min(tails, key=lambda tail: abs(tail.share - 0.1))
    rows = [
        Row(
            [
                text_cell(say("The worst {share}", share=words.share(tail.share, 0))),
                Cell(words.figure("mae", tail.error)),
                Cell(words.share(tail.of_all_error)),
            ]
        )
        for tail in tails
    ]
    title = say(
        "The worst {share} of {cases} make up {part} of all error",
        share=words.share(named.share, 0),
        cases=words.cases,
        part=words.share(named.of_all_error, 0),
    )
    head = [say("Size of error"), titled(say("Off by at least"), words), say("Share of all error")]
    return Table(title, head, rows, largest_error(words))


def _baselines(words: Wording) -> Table:
    say, details, guesses = words.say, details_of(words), words.report.baselines
    sides = {
        say("This model"): words.figures,
        say("Always the median, {guess}", guess=in_unit(details.label_median, words)): guesses["median"],
        say("Always the mean, {guess}", guess=in_unit(details.label_mean, words)): guesses["mean"],
    }
    keys = list(guesses["median"])
    rows = [
        Row([text_cell(name), *(bare_cell(words, key, figures[key]) for key in keys)], "" if n else "main")
        for n, (name, figures) in enumerate(sides.items())
    ]
    ours, theirs = words.value("mae") or 0.0, value_of(guesses["median"], "mae") or 0.0
    title = (
        say(
            "The average error is {share} below that of the best fixed guess",
            share=words.share(1 - ours / theirs, 0),
        )
        if ours < theirs
        else say("The average error is no lower than that of a fixed guess")
    )
    return Table(title, [say("Prediction"), *map(words.metric, keys)], rows)


def ranges(words: Wording) -> Section | None:
    if (promised := words.report.settings.data.interval) is None:
        return None
    say, key = words.say, "interval_coverage"
    lead = say(
        "Each prediction comes with a range that should hold the actual value in {level} of cases. It did in "
        "{coverage} (95% interval: {interval}). A range is {width} wide on average.",
        level=words.limit(key, promised.level),
        coverage=words.shown(key),
        interval=words.interval(key, words.figures[key]),
        width=in_unit(words.value("interval_width"), words),
    )
    chart = _size_chart(key, (promised.level, say("Promised")), words, WIDE)
    return Section.of(say("Predicted ranges"), lead, chart)


def _predicted_against_actual(words: Wording) -> Chart:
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


def _size_chart(
    key: str, level: tuple[float, str], words: Wording, size: tuple[int, int] = HALF
) -> Chart | None:
    if len(bands := details_of(words).by_size) < 2:
        return None
    places, figures = [band.predicted for band in bands], [band.figures[key] for band in bands]
    # The axis of predictions is laid out like one of biases, since both can have either sign.
    across = Axis.around(words.definition("bias"), [Estimate(place) for place in places], None)
    plot = Plot(words, across, Axis.around(words.definition(key), figures, level[0]), size)
    plot.intervals(places, figures, words.say("Similar cases"))
    plot.level(*level)
    first, last = (words.figure(key, each.value) for each in (figures[0], figures[-1]))
    title = words.say(_BY_SIZE[key], first=first, last=last)
    return plot.chart(title, titled(words.say("Predicted"), words), words.metric(key))


def _bias_over_time(words: Wording) -> Chart | None:
    """Draw the bias in each period. The section on groups and time draws the size of the errors."""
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
