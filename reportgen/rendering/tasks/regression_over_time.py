"""The section on a regression over time, and the sentence that sets one series against its last value."""

from collections.abc import Sequence
from datetime import datetime, time, timedelta

from reportgen.rendering.cells import named_row
from reportgen.rendering.charts.axes import Axis
from reportgen.rendering.charts.chart import Chart
from reportgen.rendering.charts.plot import WIDE, Plot
from reportgen.rendering.document import Cell, Section, Table
from reportgen.rendering.words.label_units import in_unit, titled
from reportgen.rendering.words.wording import Wording
from reportgen.report.figures import Estimate
from reportgen.report.forecast import Forecast, Naive, Stretch
from reportgen.resources import translatable as _

_TICKS = 5
_TITLES = {
    "better": _("The model is clearly closer than repeating the last value"),
    "worse": _("The model is clearly further off than repeating the last value"),
    "unclear": _("This test cannot tell the model from repeating the last value"),
}


def naive_of(words: Wording) -> Naive | None:
    forecast = _forecast_of(words)
    return forecast.naive if forecast else None


def over_time(words: Wording) -> Section | None:
    if (forecast := _forecast_of(words)) is None:
        return None
    naive = forecast.naive
    return Section.of(
        words.say("Over time"),
        against_last_value(naive, words) if naive else _course(forecast.stretches, words),
        _chart(forecast, words) if forecast.stretches else None,
        _naive_table(naive, words) if naive else None,
    )


def against_last_value(naive: Naive, words: Wording) -> str:
    stated = words.say(
        "Leaving out the first case, the model is off by {error} on average. Repeating the last actual "
        "value, where it is known in time, would be off by {naive}.",
        naive=in_unit(naive.naive_error, words),
        error=in_unit(naive.model_error, words),
    )
    luck = words.say("A difference of that size could be luck.")
    is_open = naive.reading == "unclear" and not _is_level(naive, words)
    return words.sentences(stated, _ratio(naive, words), luck if is_open else "")


def _is_level(naive: Naive, words: Wording) -> bool:
    return words.is_nil("mae", naive.model_error - naive.naive_error)


def _ratio(naive: Naive, words: Wording) -> str:
    if _is_level(naive, words):
        return words.say("The model's error is the same.")
    if naive.ratio >= 2:
        times = words.language.number(naive.ratio, 1)
        return words.say("The model's error is {times} times as large.", times=times)
    sentence = (
        _("The model's error is {share} larger.")
        if naive.ratio > 1
        else _("The model's error is {share} smaller.")
    )
    return words.say(sentence, share=words.share(abs(naive.ratio - 1), 0))


def _naive_table(naive: Naive, words: Wording) -> Table:
    say = words.say
    rows = [
        named_row(say("This model"), Cell(words.figure("mae", naive.model_error)), kind="main"),
        named_row(say("Repeating the last value"), Cell(words.figure("mae", naive.naive_error))),
    ]
    note = words.sentences(
        say(
            "Both are measured on the same {rows:count} {cases}: all but the first. The test allows for "
            "errors that run in streaks.",
            rows=naive.cases,
            cases=words.cases,
        ),
        say(
            "Repeating needs the last actual value to be known, which a model that forecasts further ahead "
            "does not have."
        ),
    )
    head = [say("Prediction"), titled(say("Average error"), words)]
    return Table(say(_TITLES[naive.reading]), head, rows, note)


def _course(stretches: Sequence[Stretch], words: Wording) -> str:
    actual, predicted = [each.actual for each in stretches], [each.predicted for each in stretches]
    return words.say(
        "Over time, the average actual value moves between {low} and {high}, and the average prediction "
        "between {least} and {most}.",
        low=in_unit(min(actual), words),
        high=in_unit(max(actual), words),
        least=in_unit(min(predicted), words),
        most=in_unit(max(predicted), words),
    )


def _chart(forecast: Forecast, words: Wording) -> Chart:
    say, stretches = words.say, forecast.stretches
    start, span = stretches[0].middle, stretches[-1].middle - stretches[0].middle
    has_clock = any(moment.time() != time.min for each in stretches for moment in (each.first, each.last))
    grain = timedelta(minutes=1) if has_clock else timedelta(days=1)
    # Ticks lie on whole days or minutes, so that each stands exactly where its text says.
    steps = span // grain
    form = "%m-%d %H:%M" if has_clock else "%Y-%m-%d"
    ticks = [
        (at, f"{start + at * grain:{form}}") for at in range(0, steps + 1, max(steps // (_TICKS - 1), 1))
    ]
    across = Axis(-steps / 15, steps * 16 / 15, names=ticks)
    means = [Estimate(value) for each in stretches for value in (each.actual, each.predicted)]
    # The axis of values is laid out like one of biases, since both can have either sign.
    plot = Plot(words, across, Axis.around(words.definition("bias"), means, None), WIDE)
    places = [(each.middle - start) / grain for each in stretches]
    plot.line(places, [each.actual for each in stretches], "third", say("Actual"))
    plot.line(places, [each.predicted for each in stretches], "thin", say("Predicted"))
    note = words.sentences(
        say(
            "Each point is the average of at least {rows:count} {cases}, so single errors can be larger than "
            "the gap between the lines.",
            rows=min(each.cases for each in stretches),
            cases=words.cases,
        ),
        say("Left out for having no date: {rows:count}.", rows=forecast.undated) if forecast.undated else "",
    )
    title = _widest_gap(stretches, words, has_clock=has_clock)
    return plot.chart(title, say("Period"), titled(say("Average value"), words), note, name="forecast_chart")


def _widest_gap(stretches: Sequence[Stretch], words: Wording, *, has_clock: bool) -> str:
    widest = max(stretches, key=lambda each: abs(each.predicted - each.actual))
    if words.is_nil("mae", gap := widest.predicted - widest.actual):
        return words.say("On average, the predictions match the actual values throughout")

    def written(moment: datetime) -> str:
        return words.language.date(moment) + (f" {moment:%H:%M}" if has_clock else "")

    first, last = written(widest.first), written(widest.last)
    sentence = (
        _("At their furthest, predictions ran {gap} too high ({period})")
        if gap > 0
        else _("At their furthest, predictions ran {gap} too low ({period})")
    )
    period = first if first == last else words.say("{low} to {high}", low=first, high=last)
    return words.say(sentence, gap=in_unit(abs(gap), words), period=period)


def _forecast_of(words: Wording) -> Forecast | None:
    return words.report.regression.forecast if words.report.regression else None
