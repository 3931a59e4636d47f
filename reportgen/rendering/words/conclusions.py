"""What each later section concludes, in words that page 1 can use too."""

from reportgen.rendering.words.wording import Wording
from reportgen.report.figures import Contrast
from reportgen.report.judgements import against_champion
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


def beside_champion(measure: str, key: str, ours: float | None, theirs: float | None, words: Wording) -> str:
    new, old = words.figure(key, ours), words.figure(key, theirs)
    return words.say(
        "{measure}: {new}, against {old} for the current model.", measure=measure, new=new, old=old
    )


def champion_conclusion(words: Wording) -> str:
    if words.task.champion_lead and (lead := words.task.champion_lead(words)):
        return lead
    for key in words.task.champion_metrics:
        if contrast := against_champion(words.report, key, words.report.operating):
            stated = beside_champion(words.plain_name(key), key, contrast.ours, contrast.theirs, words)
            return with_reading(stated, contrast, words)
    return ""


def with_reading(stated: str, contrast: Contrast, words: Wording) -> str:
    return words.sentences(stated, words.say(_CHANGE_SENTENCES[contrast.reading]))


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
