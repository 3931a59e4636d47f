"""What the model gets right and wrong, as page 1 says it."""

from reportgen.rendering.exhibits import Split
from reportgen.rendering.words.scaled_counts import outcome
from reportgen.rendering.words.user_text import short_name
from reportgen.rendering.words.wording import Wording
from reportgen.report.judgements import value_of, weakest_classes
from reportgen.resources import translatable as _

_MOST_CLASSES = 3


def outcome_sentence(words: Wording) -> str:
    cells = words.report.multiclass.confusions if words.report.multiclass else ()
    sums = [
        sum(cell.count for cell in cells if (cell.actual == cell.predicted) is right)
        for right in (True, False)
    ]
    counted = outcome(sums, words)
    right, wrong = counted.shown(words, *counted.counts)
    sentence = _("{of_all}, the model puts {wrong} in the wrong class and {right} in the right one.")
    return words.say(sentence, of_all=counted.of_all(words), right=right, wrong=wrong)


def splits(words: Wording) -> list[Split]:
    say, found = words.say, []
    for name in weakest_classes(words.report)[:_MOST_CLASSES]:
        if (recall := value_of(words.report.candidate.classes[name].overall, "recall")) is not None:
            right = say("{share} recognised", share=words.share(recall))
            wrong = say("{share} missed", share=words.share(1 - recall))
            found.append(Split(say("Class “{name}”", name=short_name(name, 24)), recall, right, wrong))
    return found


def baseline(words: Wording) -> str:
    say, classes = words.say, len(words.report.data.classes)
    right = value_of(words.report.baselines.get("majority", {}), "accuracy") or 0
    return words.sentences(
        say("These are the weakest of {classes:count} classes.", classes=classes)
        if classes > _MOST_CLASSES
        else None,
        say("Always answering the commonest class would get {share:share} wrong.", share=1 - right),
    )


def commonest_confusions(words: Wording, most: int) -> str:
    if (multiclass := words.report.multiclass) is None:
        return ""
    names = words.report.data.classes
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
