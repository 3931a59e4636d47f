"""What each later section concludes, in words that page 1 can use too."""

from reportgen.rendering.words.user_text import short_name
from reportgen.rendering.words.wording import Wording
from reportgen.report.figures import Contrast
from reportgen.report.judgements import figures_at, group_estimate, value_of
from reportgen.report.model import Slice
from reportgen.resources import translatable as _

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


def against_champion(words: Wording) -> str:
    report, say = words.report, words.say
    if (comparison := report.comparison) is None:
        return ""
    sentence = _("{measure}: {new}, against {old} for the current model.")
    keys = ["recall_macro", "average_precision", "f1", "accuracy"]
    sides = [figures_at(each, report.operating) for each in (comparison.champion, comparison.difference)]
    equal = comparison.equal_workload.get(report.operating or "")
    if equal and value_of(equal.difference, "recall") is not None:
        sentence = _(
            "At the same workload, this model catches {new} of the {positives} and the current one {old}."
        )
        keys, sides = ["recall"], [equal.champion, equal.difference]
    for key in keys:
        if (contrast := Contrast.paired(key, words.figures, *sides)).difference.value is not None:
            new, old = words.figure(key, contrast.ours), words.figure(key, contrast.theirs)
            stated = say(sentence, measure=words.plain_name(key), new=new, old=old, positives=words.positives)
            return words.sentences(stated, say(_CHANGE_SENTENCES[contrast.reading]))
    return ""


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


def spread(slice_: Slice, words: Wording, measure: str) -> str:
    """From the worst group to the best."""
    if not slice_.gap:
        return ""
    worst, best = (
        next(each for each in slice_.groups if each.name == name) for name in (slice_.worst, slice_.best)
    )
    low, high = (group_estimate(each, slice_).value for each in (worst, best))
    return words.say(
        "{measure} runs from {low} for {slice} “{worst}” to {high} for “{best}”.",
        measure=measure,
        slice=short_name(slice_.name, 28),
        low=words.figure(slice_.metric, low),
        worst=words.group(worst),
        high=words.figure(slice_.metric, high),
        best=words.group(best),
    )
