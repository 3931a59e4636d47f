"""Which labels the model catches, misses and gives by mistake, as page 1 says it."""

from typing import NamedTuple

from reportgen.rendering.cells import (
    key_figure,
    with_champion,
)
from reportgen.rendering.document import (
    Entry,
    KeyFigure,
)
from reportgen.rendering.sections.first_page import Highlights
from reportgen.rendering.words.scaled_counts import ScaledCounts, scaled, scaled_counts
from reportgen.rendering.words.user_text import short_name
from reportgen.rendering.words.wording import Wording
from reportgen.report.judgements import (
    against_champion,
    figures_at,
    labels_to_judge,
    thresholds_by_label,
    value_of,
)


class _Counted(NamedTuple):
    cases: ScaledCounts
    """The cases that have every label right, and the other cases."""
    labels: ScaledCounts
    """The labels found, missed, given by mistake and rightly left off, by this model and then the champion.
    """


def outcome_sentence(words: Wording) -> str:
    if (counted := _page_one_counts(words)) is None:
        return words.say("Not every label has a threshold, so the report cannot say which would be given.")
    tp, fn, fp, _tn = counted.labels.models[0]
    found, total, missed, wrong = counted.labels.shown(words, tp, tp + fn, fn, fp)
    errors = words.say(
        "It catches {found} of their {total} true labels, misses {missed} and gives {wrong} by mistake.",
        found=found,
        total=total,
        missed=missed,
        wrong=wrong,
    )
    return words.sentences(_all_right(counted, words), errors)


def highlights(words: Wording) -> Highlights:
    say, report = words.say, words.report
    if (counted := _page_one_counts(words)) is None:
        keys = [key for key in ("roc_auc_micro", "average_precision_micro") if words.value(key) is not None]
        return Highlights(outcome_sentence(words), [key_figure(key, words) for key in keys])
    names = (
        (say("Labels caught"), say("true, and given"), 0, "recall_micro"),
        (say("False alarms"), say("labels given by mistake"), 2, "specificity_micro"),
        (say("Labels missed"), say("true, but not given"), 1, "recall_micro"),
    )
    numbers = []
    for name, meaning, cell, key in names:
        new, *old = counted.labels.shown(words, *(counts[cell] for counts in counted.labels.models))
        figure, contrast = KeyFigure(name, new, meaning), against_champion(report, key, report.operating)
        numbers.append(with_champion(figure, old[0], contrast, words) if old else figure)
    (total,) = counted.labels.shown(words, sum(counted.labels.models[0][:2]))
    in_all = say(
        "In all there are {total} true labels, from a list of {labels:count}:",
        total=total,
        labels=len(report.data.classes),
    )
    return Highlights(
        words.sentences(_all_right(counted, words), in_all), numbers, weakest(words), _facts(words)
    )


def scaling_note(words: Wording) -> str:
    counted = _page_one_counts(words)
    return counted.cases.note(words) if counted else ""


def weakest(words: Wording) -> str:
    report = words.report
    if not (names := labels_to_judge(report)) or len(report.data.classes) == 1:
        return ""
    figures, name = figures_at(report.candidate.classes[names[0]], report.operating), short_name(names[0], 28)
    if (recall := value_of(figures, "recall")) is None:
        return ""
    if not recall:
        return words.say("The weakest label is “{name}”, which the model never catches.", name=name)
    return words.say(
        "The weakest label is “{name}”: the model catches {recall} of its cases, and is right {precision} of "
        "the times that it gives it.",
        name=name,
        recall=words.share(recall, 0),
        precision=words.share(value_of(figures, "precision") or 0.0, 0),
    )


def _all_right(counted: _Counted, words: Wording) -> str:
    (right,) = counted.cases.shown(words, counted.cases.models[0][0])
    of_all = counted.cases.of_all(words)
    return words.say("{of_all}, the model gets every label right for {right}.", of_all=of_all, right=right)


def _facts(words: Wording) -> list[Entry]:
    say, values = words.say, sorted({*thresholds_by_label(words.report).values()})
    if not values:
        return []
    low, high = words.score(values[0]), words.score(values[-1])
    if len(values) == 1:
        return [Entry(say("Threshold"), say("Gives a label at a score of {value} or more", value=low))]
    return [Entry(say("Threshold"), say("Each label has its own, from {low} to {high}", low=low, high=high))]


def _page_one_counts(words: Wording) -> _Counted | None:
    """Return the scaled counts, or None if some label has no threshold to decide by."""
    report, models = words.report, []
    sides = [report.candidate, *([report.comparison.champion] if report.comparison else [])]
    for figures in (figures_at(side, report.operating) for side in sides):
        if value_of(figures, "tp") is not None:
            tp, fn, fp, tn = (value_of(figures, key) or 0.0 for key in ("tp", "fn", "fp", "tn"))
            models.append([(tp, fn), (fp, tn)])
    if (exact := words.value("exact_match")) is None:
        return None
    labels = len(report.data.classes)
    mass = sum(map(sum, models[0])) / labels
    cases = scaled_counts([[(exact * mass, (1 - exact) * mass)]], words)
    return _Counted(cases, scaled(models, cases.base * labels))
