"""What a multiclass model gets right and wrong, as page 1 says it."""

from itertools import islice

from reportgen.rendering.cells import (
    key_figure,
    with_champion,
)
from reportgen.rendering.document import (
    KeyFigure,
)
from reportgen.rendering.sections.first_page import Highlights
from reportgen.rendering.tasks.multiclass.abstaining import abstaining_highlights, abstaining_sentence
from reportgen.rendering.words.scaled_counts import ScaledCounts, scaled_counts
from reportgen.rendering.words.user_text import short_name
from reportgen.rendering.words.wording import Wording
from reportgen.report.figures import Contrast
from reportgen.report.judgements import against_champion, classes_to_judge, value_of
from reportgen.resources import translatable as _


def outcome_sentence(words: Wording) -> str:
    if words.report.settings.abstain_below:
        return abstaining_sentence(words)
    counted = _page_one_counts(words)
    right, wrong = counted.shown(words, *counted.models[0])
    sentence = _("{of_all}, the model puts {wrong} in the wrong class and {right} in the right one.")
    return words.say(sentence, of_all=counted.of_all(words), right=right, wrong=wrong)


def highlights(words: Wording) -> Highlights:
    if words.report.settings.abstain_below:
        return abstaining_highlights(words)
    say, report, counted = words.say, words.report, _page_one_counts(words)
    contrast = against_champion(report, "accuracy", None)
    numbers = []
    for cell, name in enumerate((say("Right answers"), say("Wrong answers"))):
        new, *old = counted.shown(words, *(counts[cell] for counts in counted.models))
        figure = KeyFigure(name, new)
        numbers.append(with_champion(figure, old[0], contrast, words) if old else figure)
    lead = say(
        "{of_all}, each put in one of {classes:count} classes:",
        of_all=counted.of_all(words),
        classes=len(report.data.classes),
    )
    return Highlights(lead, [*numbers, _weakest(words)], _commonest(words))


def scaling_note(words: Wording) -> str:
    return _page_one_counts(words).note(words)


def _page_one_counts(words: Wording) -> ScaledCounts:
    """Count the right and wrong answers, for this model and then for the champion."""
    cells = words.report.multiclass.confusions if words.report.multiclass else ()
    right = sum(cell.count for cell in cells if cell.actual == cell.predicted)
    wrong = sum(cell.count for cell in cells if cell.actual != cell.predicted)
    models = [[(right, wrong)]]
    if (contrast := against_champion(words.report, "accuracy", None)) and contrast.theirs is not None:
        models.append([(contrast.theirs * (right + wrong), (1 - contrast.theirs) * (right + wrong))])
    return scaled_counts(models, words)


def _weakest(words: Wording) -> KeyFigure:
    report = words.report
    if not (names := classes_to_judge(report)):
        return key_figure("recall_macro", words)
    recall = value_of(report.candidate.classes[names[0]].overall, "recall")
    title = words.say("Recognised in the weakest class, “{name}”", name=short_name(names[0], 20))
    figure = KeyFigure(title, words.figure("recall", recall))
    if not (comparison := report.comparison):
        return figure
    sides = (
        side.classes.get(names[0]) for side in (report.candidate, comparison.champion, comparison.difference)
    )
    contrast = Contrast.paired(words.definition("recall"), *(side.overall if side else {} for side in sides))
    return (
        figure
        if contrast.theirs is None
        else with_champion(figure, words.figure("recall", contrast.theirs), contrast, words)
    )


def _answer_names(words: Wording) -> tuple[str, ...]:
    return (*words.report.data.classes, words.say("Invalid answer"))


def _commonest(words: Wording) -> str:
    """Name the commonest mistakes.

    Their counts are left out, as they are not scaled like the rest of page 1.
    """
    names, cells = (
        _answer_names(words),
        words.report.multiclass.confusions if words.report.multiclass else (),
    )
    mistakes = [
        words.say(
            "“{actual}” taken for “{predicted}”",
            actual=short_name(names[cell.actual], 28),
            predicted=short_name(names[cell.predicted], 28),
        )
        for cell in islice((cell for cell in cells if cell.actual != cell.predicted), 2)
    ]
    return (
        words.say("The commonest mistakes: {mistakes}.", mistakes=words.language.listed(mistakes))
        if mistakes
        else ""
    )


def commonest_confusions(words: Wording, most: int) -> str:
    if (multiclass := words.report.multiclass) is None:
        return ""
    names = _answer_names(words)
    mistakes = [cell for cell in multiclass.confusions if cell.actual != cell.predicted]
    if not mistakes:
        return ""
    commonest = [
        words.say_counted(
            "“{actual}” taken for “{predicted}” (once)",
            "“{actual}” taken for “{predicted}” ({count} times)",
            1 if cell.count == 1 else 2,
            actual=short_name(names[cell.actual], 28),
            predicted=short_name(names[cell.predicted], 28),
            count=words.count(cell.count),
        )
        for cell in mistakes[:most]
    ]
    return words.say(
        "Mistakes in the test: {total}, most often {commonest}.",
        total=words.count(sum(cell.count for cell in mistakes)),
        commonest=words.language.listed(commonest),
    )
