"""What a document says and draws of a model that predicts a number."""

from dataclasses import replace

import numpy as np

from reportgen.rendering.cells import bare_cell, key_figure, named_row, with_champion
from reportgen.rendering.charts.axes import Axis
from reportgen.rendering.charts.chart import Chart
from reportgen.rendering.charts.plot import HALF, LARGE, WIDE, Plot, trend_plot
from reportgen.rendering.document import Cell, Entry, KeyFigure, Part, Section, Table, in_pairs
from reportgen.rendering.sections.first_page import Highlights
from reportgen.rendering.sections.metric_tables import measures_table, without_own
from reportgen.rendering.tasks.regression_over_time import against_last_value, naive_of, over_time
from reportgen.rendering.tasks.task_view import TaskView
from reportgen.rendering.words.error_words import LARGE_ERRORS
from reportgen.rendering.words.label_units import in_unit, titled, with_unit
from reportgen.rendering.words.user_text import short_name
from reportgen.rendering.words.wording import Wording
from reportgen.report.figures import Estimate
from reportgen.report.judgements import against_champion, lean_of, periods_of, value_of
from reportgen.report.model import Regression
from reportgen.resources import translatable as _
from reportgen.settings.criteria import Tolerance

_LEAN_NAMES = {
    "high": _("Predicts too high, on average"),
    "low": _("Predicts too low, on average"),
    None: _("Not clearly high or low"),
}
_LEAN_SENTENCES = {
    "high": _("It runs high, by {bias} on average."),
    "low": _("It runs low, by {bias} on average."),
    None: _("It is not shown to run high or low."),
}
_MOST_PERIODS = 120
_BY_SIZE = {
    "mae": _("The average error is {first} for the lowest predictions and {last} for the highest"),
    "bias": _("Bias is {first} for the lowest predictions and {last} for the highest"),
    "interval_coverage": _("Range coverage is {first} for the lowest predictions and {last} for the highest"),
}


def _outcome_sentence(words: Wording) -> str:
    say, bias, tolerance = words.say, words.figures["bias"], _tolerance_of(words)
    return words.sentences(
        say("The model is off by {error} on average.", error=in_unit(words.value("mae"), words)),
        say(_LEAN_SENTENCES[lean_of(bias)], bias=in_unit(abs(bias.value or 0.0), words)),
        tolerance
        and say(
            "{share} of {cases} are within {tolerance}.",
            share=words.shown("within_tolerance"),
            cases=words.cases,
            tolerance=_tolerance_text(tolerance, words),
        ),
    )


def _highlights(words: Wording) -> Highlights:
    say, tolerance = words.say, _tolerance_of(words)
    lead = say(
        "The actual value averages {mean} across these {cases}. The model's predictions:",
        mean=in_unit(_details_of(words).label_mean, words),
        cases=words.cases,
    )
    size = replace(key_figure("mae", words), name=say("Average error"), meaning=words.unit)
    third = replace(key_figure("median_ae", words), name=say("Half are within"), meaning=words.unit)
    facts = []
    if tolerance is not None:
        allowed = _tolerance_text(tolerance, words)
        name, meaning = say("Within {tolerance}", tolerance=allowed), say("of {cases}", cases=words.cases)
        third = replace(key_figure("within_tolerance", words), name=name, meaning=meaning)
        facts = [Entry(say("Tolerance"), allowed)]
    figures, worst = [size, _bias_figure(words), third], _worst_cases(words)
    return Highlights(lead, figures, [_without_a_model(words), worst], facts, worst, say("How far off it is"))


def _bias_figure(words: Wording) -> KeyFigure:
    """Return the bias as a large number. Neither sign is the better, so the champion's is only quoted."""
    lean, bias = lean_of(words.figures["bias"]), words.value("bias") or 0.0
    # The name says which way it leans, so a minus sign would read as a second negative.
    number = words.distance("bias", abs(bias)) if lean else words.shown("bias")
    figure = KeyFigure(words.say(_LEAN_NAMES[lean]), number, words.unit)
    if (contrast := against_champion(words.report, "bias", None)) is None:
        return figure
    theirs = contrast.theirs or 0.0
    sentence = _("{amount} too high") if theirs > 0 else _("{amount} too low")
    quoted = words.distance("bias", abs(theirs))
    return with_champion(figure, words.say(sentence, amount=quoted) if theirs else quoted, None, words)


def _without_a_model(words: Wording) -> str:
    details = _details_of(words)
    guess = words.say(
        "With no model, the best fixed guess ({guess}) would be off by {error} on average.",
        guess=in_unit(details.label_median, words),
        error=in_unit(value_of(words.report.baselines["median"], "mae"), words),
    )
    if naive := naive_of(words):
        # A series is judged against its last value. The fixed guess stays only if it is harder to beat.
        guess = words.sentences(against_last_value(naive, words), "" if _is_guess_weaker(words) else guess)
    return guess


def _worst_cases(words: Wording) -> str:
    if not (tails := [tail for tail in _details_of(words).tails if 0.01 <= tail.share <= 0.1 and tail.error]):
        return _largest_error(words)
    return words.say(
        "For the worst {share} of {cases}, the model is off by {error} or more.",
        share=words.share(tails[-1].share, 0),
        cases=words.cases,
        error=in_unit(tails[-1].error, words),
    )


def _is_guess_weaker(words: Wording) -> bool:
    """Tell whether the rows are one series whose last value is closer than the best fixed guess."""
    naive, guess = naive_of(words), value_of(words.report.baselines["median"], "mae")
    return naive is not None and naive.naive_error < (guess or 0.0)


def _largest_error(words: Wording) -> str:
    return words.say("The model's largest error is {error}.", error=in_unit(words.value("max_error"), words))


def _errors(words: Wording) -> Section:
    return Section.of(
        words.say("Errors"),
        _outcome_sentence(words),
        _predicted_against_actual(words),
        *in_pairs(
            _size_chart("mae", (words.value("mae") or 0.0, words.say("All cases")), words),
            _size_chart("bias", (0.0, words.say("No bias")), words),
        ),
        _bias_over_time(words),
        _tails(words),
        _baselines(words),
    )


def _appendix_parts(words: Wording) -> list[Part | None]:
    say, comparison = words.say, words.report.comparison
    columns = {say("This model"): (figures := without_own(words.figures, words))}
    if comparison:
        columns[say("Current model")] = without_own(comparison.champion.overall, words)
    undefined = (
        say(
            "{metric} cannot be measured, because {why}.",
            metric=words.metric(key),
            why=words.note(found.note),
        )
        for key, found in figures.items()
        if found.value is None and found.note
    )
    note = words.sentences(say("Small figures are 95% intervals."), *undefined)
    return [measures_table(say("Every measure of error"), words, columns, {}, note)]


def _tails(words: Wording) -> Table | None:
    if not (tails := _details_of(words).tails):
        return None
    say, named = words.say, min(tails, key=lambda tail: abs(tail.share - 0.1))
    rows = [
        named_row(
            say("The worst {share}", share=words.share(tail.share, 0)),
            Cell(words.figure("mae", tail.error)),
            Cell(words.share(tail.of_all_error)),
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
    return Table(title, head, rows, _largest_error(words), name="tails")


def _baselines(words: Wording) -> Table:
    say, details, guesses = words.say, _details_of(words), words.report.baselines
    sides = {
        say("This model"): words.figures,
        say("Always the median, {guess}", guess=in_unit(details.label_median, words)): guesses["median"],
        say("Always the mean, {guess}", guess=in_unit(details.label_mean, words)): guesses["mean"],
    }
    keys = list(guesses["median"])
    rows = [
        named_row(name, *(bare_cell(words, key, figures[key]) for key in keys), kind="" if n else "main")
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
    easy = say(
        "A fixed guess is easy to beat here. “Over time” has the harder test: repeating the last value."
    )
    head = [say("Prediction"), *map(words.metric, keys)]
    return Table(title, head, rows, easy if _is_guess_weaker(words) else "", name="baselines")


def _ranges(words: Wording) -> Section | None:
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
    say, grid, r2 = words.say, _details_of(words).density, words.value("r2")
    axis, side = Axis(grid.low, grid.high, percent=False), (grid.high - grid.low) / grid.bins
    plot = Plot(words, axis, axis, LARGE)
    plot.shades([(grid.low + x * side, grid.low + y * side, share) for x, y, share in grid.cells], side)
    plot.line([grid.low, grid.high], [grid.low, grid.high], "fourth", say("Exactly right"))
    if tolerance := _tolerance_of(words):
        actual = np.linspace(grid.low, grid.high, 101)
        allowed = tolerance.amount * (np.abs(actual) if tolerance.is_relative else 1)
        for ends in (actual - allowed, actual + allowed):
            plot.line(np.where((grid.low <= ends) & (ends <= grid.high), ends, np.nan), actual, "second")
        plot.key("second", say("Within {tolerance}", tolerance=_tolerance_text(tolerance, words)))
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
    return plot.chart(
        title, titled(say("Predicted"), words), titled(say("Actual"), words), note, name="predicted_actual"
    )


def _size_chart(
    key: str, level: tuple[float, str], words: Wording, size: tuple[int, int] = HALF
) -> Chart | None:
    if len(bands := _details_of(words).by_size) < 2:
        return None
    places, figures = [band.predicted for band in bands], [band.figures[key] for band in bands]
    # The axis of predictions is laid out like one of biases, since both can have either sign.
    across = Axis.around(words.definition("bias"), [Estimate(place) for place in places], None)
    plot = Plot(words, across, Axis.around(words.definition(key), figures, level[0]), size)
    plot.intervals(places, figures, words.say("Similar cases"))
    plot.level(*level)
    first, last = (words.figure(key, each.value) for each in (figures[0], figures[-1]))
    title = words.say(_BY_SIZE[key], first=first, last=last)
    return plot.chart(title, titled(words.say("Predicted"), words), words.metric(key), name="error_by_size")


def _bias_over_time(words: Wording) -> Chart | None:
    """Draw the bias in each period. The section on groups and time draws the size of the errors."""
    by_period = next((each for each in words.report.slices if each.kind == "period"), None)
    periods = periods_of(by_period)[-_MOST_PERIODS:] if by_period else []
    if by_period is None or len(periods) < 2:
        return None
    named = [(group.name, group.candidate.overall["bias"]) for group in periods]
    plot = trend_plot("bias", named, words, (WIDE[0], 80), words.metric("bias"), 0.0, words.say("No bias"))
    large = [each for each, group in zip(named, periods, strict=True) if not group.small]
    name, furthest = max(large or named, key=lambda each: abs(each[1].value or 0.0))
    title = words.say(
        "Bias is furthest from zero in {period}, at {bias}",
        period=name,
        bias=in_unit(furthest.value, words, "bias"),
    )
    left_out = words.say("The title leaves out periods with too few cases to judge.")
    note = left_out if 0 < len(large) < len(named) else ""
    return plot.chart(title, short_name(by_period.name), words.metric("bias"), note, name="bias_over_time")


def _details_of(words: Wording) -> Regression:
    assert words.report.regression is not None
    return words.report.regression


def _tolerance_of(words: Wording) -> Tolerance | None:
    given = words.report.settings.tolerance
    return None if given is None else Tolerance.of(given)


def _tolerance_text(tolerance: Tolerance, words: Wording) -> str:
    if tolerance.is_relative:
        return words.say("{share} of the actual value", share=words.limit("mape", tolerance.amount))
    return with_unit(
        words.figure("mae", tolerance.amount, words.exact_decimals("mae", tolerance.amount)), words
    )


def _truth(words: Wording) -> str:
    return words.say(
        "The actual value of a case is in “{column}”. Its mean is {mean}, and its median {median}.",
        column=words.label_column,
        mean=in_unit(_details_of(words).label_mean, words),
        median=in_unit(_details_of(words).label_median, words),
    )


def _output(words: Wording) -> str:
    has_range = words.report.settings.data.interval is not None
    return words.say(_("A number, and a range around it") if has_range else _("A number"))


REGRESSION = TaskView(
    run_metrics=("mae", "rmse", "r2", "bias", "within_tolerance"),
    headline_metrics=("mae", "rmse", "r2", "bias"),
    key_metrics=("mae", "rmse", "within_tolerance"),
    group_metrics=("mae", "bias", "within_tolerance"),
    errors=(LARGE_ERRORS,),
    champion_metrics=("mae", "rmse", "r2", "median_ae", "within_tolerance"),
    baselines=("median",),
    baseline_meaning=_("The line is what always predicting the median would give."),
    weights=_("Every average and share is weighted."),
    cases=lambda words: words.shown("rows"),
    outcome=_outcome_sentence,
    truth=_truth,
    output=_output,
    no_weak_group=lambda words: words.say("No group is shown to have clearly larger errors than the rest."),
    highlights=_highlights,
    sections=lambda words: {"errors": _errors(words), "forecast": over_time(words), "ranges": _ranges(words)},
    appendix_parts=_appendix_parts,
)
