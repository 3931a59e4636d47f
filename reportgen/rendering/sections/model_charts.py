"""The learning curves, importances and figures that a training run logged."""

import re
from collections.abc import Iterator, Sequence
from math import inf

import numpy as np

from reportgen.rendering.charts.axes import Axis
from reportgen.rendering.charts.chart import Chart
from reportgen.rendering.charts.drawing import Style
from reportgen.rendering.charts.plot import HALF, WIDE, Plot, bars_plot
from reportgen.rendering.document import Part, Picture, in_pairs
from reportgen.rendering.words.model_text import logged_number
from reportgen.rendering.words.user_text import short_name
from reportgen.rendering.words.wording import Wording
from reportgen.report.model_account import Importances, LearningCurve, LoggedPicture, PictureKind, Series
from reportgen.resources import translatable as _

_MOST_BARS = 10
_ROLES = ("training", "other", "validation")
# At this size, the text of a figure that matplotlib drew is about as large as that of our charts.
_PICTURE_SCALE = 0.75
_STYLES: tuple[Style, ...] = ("main", "second", "third")
_COUNTS_SPLITS = re.compile(r"importance_(weight|split)\.")
# Each pair is the title of a chart of importances, and that of its axis.
_OF_SPLITS = _("The trees use “{name}” most often, in {value} of their splits"), _("Share of the splits")
_OF_IMPORTANCE = _("“{name}” matters most, with {value} of the importance"), _("Share of the importance")
_WITHOUT_SHARES = _("“{name}” has the largest importance by size, {value}"), _("Importance")
_PICTURE_TITLES: dict[PictureKind, str] = {
    "importance": _("Which inputs matter most, as the training run drew it"),
    "shap": _("How each input moves the answers, as the training run drew it"),
    "dependence": _("How the answer follows an input, as the training run drew it"),
}


def learning_charts(curves: Sequence[LearningCurve], words: Wording) -> list[Part]:
    return in_pairs(*(_learning_chart(each, words, WIDE if len(curves) == 1 else HALF) for each in curves))


def _learning_chart(curve: LearningCurve, words: Wording, size: tuple[int, int]) -> Chart:
    say = words.say
    # The series that says most about new cases is drawn boldest, and gives the title. Of several, that is
    # the last, by which XGBoost also stops.
    lead, *others = sorted(curve.series, key=lambda one: (_ROLES.index(one.role), one.name), reverse=True)
    values = [value for one in curve.series for value in one.values if value is not None]
    first, last = min(one.steps[0] for one in curve.series), max(one.steps[-1] for one in curve.series)
    y = Axis.holding(values, (0 if min(values) >= 0 else -inf, 1 if max(values) <= 1 else inf))
    plot = Plot(words, Axis(first, max(last, first + 3), percent=False), y, size)
    for one, style in zip((lead, *others), _STYLES, strict=False):
        plot.line(one.steps, np.array(one.values, dtype=float), style, _series_name(one, curve, words))
    trained = next((one.values[-1] for one in others if one.role == "training"), None)
    note = words.sentences(
        ""
        if trained is None
        else say("On the training data it ended at {last}.", last=logged_number(trained, words)),
        say("With early stopping, the model may be that of its best step.") if curve.early_stopping else "",
        say("Only a sample of the steps was read.") if any(one.is_sampled for one in curve.series) else "",
    )
    return plot.chart(
        _course(lead, curve, words),
        say("Step of training"),
        short_name(curve.metric, 40),
        note,
        name="learning_curve",
    )


def _series_name(series: Series, curve: LearningCurve, words: Wording) -> str:
    is_only_one = sum(each.role == series.role for each in curve.series) == 1
    if series.role == "other" or not is_only_one:
        return series.name and words.say("“{name}”", name=short_name(series.name, 20))
    return words.say("Training data") if series.role == "training" else words.say("Validation data")


def _course(series: Series, curve: LearningCurve, words: Wording) -> str:
    """Say where a metric was at its best and where it ended."""
    known = {
        step: value for step, value in zip(series.steps, series.values, strict=True) if value is not None
    }
    subject, name = short_name(curve.metric, 32), _series_name(series, curve, words)
    subject = words.say("{data}: {metric}", data=name, metric=subject) if name else subject
    if (end := series.values[-1]) is None:
        return words.say("{subject} had no value at the last step", subject=subject)
    first, last = (logged_number(value, words) for value in (next(iter(known.values())), end))
    step = (min if curve.better == "lower" else max)(known, key=known.__getitem__)
    if curve.better is None:
        return words.say("{subject} went from {first} to {last}", subject=subject, first=first, last=last)
    if (best := logged_number(known[step], words)) == last:
        return words.say("{subject} ended at its best, {last}", subject=subject, last=last)
    sentence = _("{subject} was best at step {step:count} ({best}), and ended at {last}")
    return words.say(sentence, subject=subject, step=step, best=best, last=last)


def importance_chart(found: Importances, words: Wording) -> Chart:
    say, total = words.say, found.total
    shown = [(short_name(name, 36), value / (total or 1)) for name, value in found.largest[:_MOST_BARS]]
    written = [words.share(value, 0) if total else logged_number(value, words) for _name, value in shown]
    values = [0, *(value for _name, value in shown)]
    fitted = Axis.holding(values, (0 if min(values) >= 0 else -inf, 1 if total else inf))
    bars = [(f"{name} · {text}", value) for (name, value), text in zip(shown, written, strict=True)]
    plot = bars_plot(bars, Axis(fitted.low, fitted.high, percent=bool(total)), words)
    title, axis = _OF_SPLITS if _COUNTS_SPLITS.search(found.file) else _OF_IMPORTANCE
    if not total:
        title, axis = _WITHOUT_SHARES
    if len(shown) > 1 and abs(shown[0][1]) == abs(shown[1][1]):
        title = _("No one input leads: “{name}” shares first place, with {value}")
    note = words.sentences(
        say("The largest {shown:count} of {total:count} inputs.", shown=len(shown), total=found.count)
        if found.count > len(shown)
        else "",
        say("From the run's {file}.", file=short_name(found.file)),
        say("It shows what the model leans on, and not what causes the outcome."),
    )
    return plot.chart(say(title, name=shown[0][0], value=written[0]), say(axis), "", note, name="importances")


def logged_pictures(pictures: Sequence[LoggedPicture], words: Wording) -> Iterator[Picture]:
    for each in pictures:
        title = words.say(_PICTURE_TITLES[each.kind])
        note = words.say("From the run's {file}.", file=short_name(each.file))
        yield Picture(
            each.picture.data_url, title, title, note, round(_PICTURE_SCALE * each.picture.inches, 2)
        )
