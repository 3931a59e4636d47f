"""What each later section concludes, in words that page 1 can use too."""

from typing import Literal

from reportgen.rendering.words.gates import plain_name
from reportgen.rendering.words.user_text import short_name
from reportgen.rendering.words.wording import Wording, figures_at, value_of
from reportgen.report.figures import Estimate
from reportgen.report.model import Slice
from reportgen.resources import translatable as _
from reportgen.stats.catalogue import split_key

Change = Literal["better", "worse", "unclear"]

_CHANGE_SENTENCES = {
    "better": _("That is a clear improvement."),
    "worse": _("That is clearly worse."),
    "unclear": _("A difference of that size could be luck."),
}
_CALIBRATION_SENTENCES = {
    "calibrated": _("The model's scores can be read as chances."),
    "overstates": _("The model's scores overstate the chances."),
    "understates": _("The model's scores understate the chances."),
    "mixed": _("The model's scores overstate some chances and understate others."),
    "unclear": _("There are too few cases to tell whether the scores can be read as chances."),
}


def change(key: str, difference: Estimate) -> Change:
    better = split_key(key)[0].better
    if difference.low is None or difference.high is None or difference.low <= 0 <= difference.high:
        return "unclear"
    return "better" if (difference.low > 0) == (better == "higher") else "worse"


def against_champion(words: Wording) -> str:
    report, say = words.report, words.say
    if (comparison := report.comparison) is None:
        return ""
    equal = comparison.equal_workload.get(report.operating or "")
    if equal and "recall" in equal.difference and equal.difference["recall"].value is not None:
        stated = say(
            "At the same workload, this model catches {new} of the {positives} and the current one {old}.",
            new=words.figure("recall", value_of(words.figures, "recall")),
            old=words.figure("recall", value_of(equal.champion, "recall")),
            positives=words.positives,
        )
        return words.sentences(stated, say(_CHANGE_SENTENCES[change("recall", equal.difference["recall"])]))
    differences = figures_at(comparison.difference, report.operating)
    for key in ("recall_macro", "average_precision", "f1", "accuracy"):
        if value_of(differences, key) is not None:
            stated = say(
                "{measure}: {new}, against {old} for the current model.",
                measure=plain_name(key, words),
                new=words.figure(key, value_of(words.figures, key)),
                old=words.figure(key, value_of(figures_at(comparison.champion, report.operating), key)),
            )
            return words.sentences(stated, say(_CHANGE_SENTENCES[change(key, differences[key])]))
    return ""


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


def calibration_conclusion(words: Wording) -> str:
    if (calibration := words.report.calibration) is None:
        return ""
    example = calibration.bins[calibration.example]
    conclusion = words.say(_CALIBRATION_SENTENCES[calibration.conclusion])
    if calibration.conclusion == "unclear" or example.observed.value is None:
        return conclusion
    return words.sentences(
        conclusion,
        words.say(
            "Where it gave a chance of {expected}, that came true {observed} of the time.",
            expected=words.share(example.expected, 0),
            observed=words.share(example.observed.value, 0),
        ),
    )


def no_weak_group(words: Wording) -> str:
    """Names what was searched, which with no threshold is nothing."""
    if words.report.multiclass:
        return words.say("No group is shown to get clearly more wrong answers than the rest.")
    if value_of(words.figures, "tp") is None:
        return ""
    return words.say("No group is shown to get a clearly larger share of misses or of wrong flags.")


def spread(slice_: Slice, words: Wording, measure: str) -> str:
    """From the worst group to the best."""
    if not slice_.gap:
        return ""
    worst, best = (
        next(each for each in slice_.groups if each.name == name) for name in (slice_.worst, slice_.best)
    )
    low, high = (
        value_of(figures_at(each.candidate, slice_.threshold), slice_.metric) for each in (worst, best)
    )
    return words.say(
        "{measure} runs from {low} for {slice} “{worst}” to {high} for “{best}”.",
        measure=measure,
        slice=short_name(slice_.name, 28),
        low=words.figure(slice_.metric, low),
        worst=words.group(worst),
        high=words.figure(slice_.metric, high),
        best=words.group(best),
    )
