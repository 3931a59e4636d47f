"""A model that leaves its least sure cases to a person: how many it answers, and how well."""

import numpy as np

from reportgen.rendering.cells import text_cell, with_champion
from reportgen.rendering.charts.axes import Axis
from reportgen.rendering.charts.chart import Chart
from reportgen.rendering.charts.curves import along
from reportgen.rendering.charts.plot import LARGE, Plot
from reportgen.rendering.document import Cell, Entry, KeyFigure, Row, Section, Table
from reportgen.rendering.sections.first_page import Highlights
from reportgen.rendering.words.scaled_counts import ScaledCounts, scaled_counts
from reportgen.rendering.words.wording import Wording
from reportgen.report.figures import Estimate
from reportgen.report.judgements import against_champion, value_of
from reportgen.report.model import Curve

_LEVELS = (0.5, 0.6, 0.7, 0.8, 0.9, 0.95)
_FEWEST_DRAWN = 0.02


def abstaining_sentence(words: Wording) -> str:
    counted = _page_one_counts(words)
    right, wrong, passed_on = _shown(counted, 0, words)
    return words.say(
        "{of_all}, the model gets {right} right and {wrong} wrong, and leaves {passed_on} to a person.",
        of_all=counted.of_all(words),
        right=right,
        wrong=wrong,
        passed_on=passed_on,
    )


def abstaining_highlights(words: Wording) -> Highlights:
    """Return the large numbers of page 1.

    Fewer wrong answers may only mean fewer answers, so the counts of right and wrong ones are not called
    better or worse than the champion's.
    """
    say, report, counted = words.say, words.report, _page_one_counts(words)
    names = (say("Right answers"), say("Wrong answers"), say("Left to a person"))
    numbers = [KeyFigure(*each) for each in zip(names, _shown(counted, 0, words), strict=True)]
    if len(counted.models) > 2:
        contrasts = (None, None, against_champion(report, "answered_rate", None))
        beside = zip(numbers, _shown(counted, 1, words), contrasts, strict=True)
        numbers = [with_champion(figure, old, contrast, words) for figure, old, contrast in beside]
    lead = say(
        "{of_all}, each put in one of {classes:count} classes or left to a person:",
        of_all=counted.of_all(words),
        classes=len(report.data.classes),
    )
    rule = say("The model answers when at least {level} sure", level=_level(words))
    risk = ""
    if (right := words.value("accuracy_answered")) is not None:
        risk = say(
            "Of the answers that it gives without a person, {share} are wrong.", share=words.share(1 - right)
        )
    return Highlights(lead, numbers, [_gain(words)], [Entry(say("Threshold"), rule)], risk)


def abstaining(words: Wording) -> Section | None:
    say, report = words.say, words.report
    if not (curve := report.multiclass and report.multiclass.answers):
        return None
    lead = words.sentences(
        say("When the model is less than {level} sure of its answer, a person decides.", level=_level(words)),
        _gain(words),
        say("The current model is held to the same threshold.")
        if against_champion(report, "answered_rate", None)
        else "",
        say(
            "Unless they say otherwise, the sections that follow count all cases, as if the model had "
            "answered them."
        ),
    )
    return Section.of(say("Cases left to a person"), lead, _chart(curve, words), _levels(curve, words))


def _level(words: Wording) -> str:
    return words.limit("answered_rate", words.report.settings.abstain_below or 0.0)


def _gain(words: Wording) -> str:
    if words.value("accuracy_answered") is None:
        return words.say("The model is never sure enough to answer.")
    return words.say(
        "Of its answers {answered} are right, against {all} if it had to answer every case.",
        answered=words.shown("accuracy_answered"),
        all=words.shown("accuracy"),
    )


def _page_one_counts(words: Wording) -> ScaledCounts:
    """Count the wrong answers and the cases left to a person, for this model and then for the champion."""
    report, splits = words.report, []
    assert report.multiclass is not None
    total = sum(cell.count for cell in report.multiclass.confusions)
    for side in (report.candidate, *([report.comparison.champion] if report.comparison else [])):
        if (answered := value_of(side.overall, "answered_rate")) is not None:
            wrong = answered * (1 - (value_of(side.overall, "accuracy_answered") or 0.0))
            splits += [[(share * total, (1 - share) * total)] for share in (wrong, 1 - answered)]
    return scaled_counts(splits, words)


def _shown(counted: ScaledCounts, model: int, words: Wording) -> list[str]:
    (wrong, _others), (passed_on, answered) = counted.models[2 * model : 2 * model + 2]
    return counted.shown(words, max(answered - wrong, 0), wrong, passed_on)


def _chart(curve: Curve, words: Wording) -> Chart:
    say, answered, right = words.say, along(curve, "flag_rate"), along(curve, "precision")
    share, accuracy = words.value("answered_rate") or 0.0, words.figures["accuracy_answered"]
    # The first few answers are not drawn, because they would swing the line between 0 and 100%.
    drawn = answered >= min(_FEWEST_DRAWN, share or 1.0)
    reach = Estimate(1.0, float(np.nanmin(right[drawn])), 1.0)
    plot = Plot(
        words, Axis(), Axis.around(words.definition("accuracy"), [reach, accuracy], None), (LARGE[0], 160)
    )
    plot.line(answered[drawn], right[drawn], "main", say("As the threshold is lowered"))
    plot.level(words.value("accuracy") or 0.0, say("Answering every case"))
    title = _gain(words).rstrip(".。")
    if accuracy.value is not None:
        plot.intervals([share], [accuracy], say("At least {level} sure", level=_level(words)))
        title = say(
            "The model answers {share} of cases, and {right} of those answers are right",
            share=words.shown("answered_rate"),
            right=words.shown("accuracy_answered"),
        )
    return plot.chart(
        title, say("Share of cases answered"), say("Share of answers that are right"), name="coverage"
    )


def _levels(curve: Curve, words: Wording) -> Table:
    say, chosen = words.say, words.report.settings.abstain_below
    answered, right = along(curve, "flag_rate"), along(curve, "precision")
    rows = []
    for n, level in reversed(list(enumerate(curve.threshold))):
        if level in (*_LEVELS, chosen):
            name = say("At least {level} sure", level=words.limit("answered_rate", level))
            cells = [
                text_cell(name, say("in use") if level == chosen else ""),
                Cell(words.share(answered[n])),
                Cell(words.figure("accuracy", None if np.isnan(right[n]) else right[n])),
                Cell(words.count(curve.fp[n])),
                Cell(words.count(curve.positives + curve.negatives - curve.tp[n] - curve.fp[n])),
            ]
            rows.append(Row(cells, "main" if level == chosen else ""))
    head = [
        say("Threshold"),
        say("Answered"),
        say("Right"),
        say("Wrong answers"),
        say("Left to a person"),
    ]
    note = say("A threshold that is chosen from this table should be tested again on other cases.")
    return Table(say("What other thresholds would give, in the whole test"), head, rows, note, inline=True)
