"""What each later section concludes, in words that page 1 can use too."""

from collections.abc import Collection
from typing import Literal

from reportgen.rendering.gates import plain_name
from reportgen.rendering.text import short_name, shortened
from reportgen.rendering.wording import Wording, exact_decimals, figures_at, value_of
from reportgen.report import Estimate, Slice, Threshold
from reportgen.resources import translatable as _
from reportgen.stats.catalogue import split_key

Change = Literal["better", "worse", "unclear"]

_FULL_PAGE = 6
_CHANGE_SENTENCES = {
    "better": _("That is a clear improvement."),
    "worse": _("That is clearly worse."),
    "unclear": _("The test shows no clear difference."),
}
_CALIBRATION_SENTENCES = {
    "calibrated": _("The scores can be read as chances."),
    "overstates": _("The scores overstate the chances."),
    "understates": _("The scores understate the chances."),
    "mixed": _("The scores overstate some chances and understate others."),
    "unclear": _("There are too few cases to tell whether the scores can be read as chances."),
}


def conclusions(words: Wording, findings_shown: Collection[str]) -> list[tuple[str, str]]:
    """Topics and sentences, leaving out what a finding on the same page says already."""
    say = words.say
    topics = [
        (say("Current model"), against_champion(words)),
        (say("Mistakes"), commonest_confusions(words, 2)),
        (say("Workload"), "" if "over-capacity" in findings_shown else workload(words)),
        (say("Cost"), saving(words)),
        (say("Projection"), projection(words)),
        (say("Groups"), "" if "weak-group" in findings_shown else _widest_gap(words)),
        (say("Scores"), "" if "miscalibrated" in findings_shown else calibration_conclusion(words)),
    ]
    found = [(topic, sentence) for topic, sentence in topics if sentence]
    if_room = [
        (say("Certainty"), _certainty(words)),
        *((say("Known limit"), shortened(text, 200)) for text in words.report.settings.model.limitations),
    ]
    room = max(0, _FULL_PAGE - len(found) - len(findings_shown))
    return found + [(topic, sentence) for topic, sentence in if_room if sentence][:room]


def _certainty(words: Wording) -> str:
    recall = words.figures.get("recall", Estimate())
    if recall.low is None or recall.high is None:
        return ""
    return words.say(
        "The test is a sample: the true share of {positives} caught is likely between {low} and {high}.",
        low=words.share(recall.low, 0),
        high=words.share(recall.high, 0),
        positives=words.positives,
    )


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
        words.say(
            "“{actual}” taken for “{predicted}” ({count})",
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


def workload(words: Wording) -> str:
    capacity, rate = words.report.capacity, value_of(words.figures, "flag_rate")
    if capacity is None or rate is None or not words.operating or words.operating.capacity_left is None:
        return ""
    decimals = next((n for n in range(1, 9) if round(100 * rate, n) != round(100 * capacity, n)), 1)
    shares = {
        "rate": words.share(rate, decimals),
        "capacity": words.share(capacity, exact_decimals("flag_rate", capacity)),
        "cases": words.cases,
    }
    if words.operating.capacity_left < 0:
        return words.say(
            "It flags {rate} of {cases}, more than the {capacity} that can be reviewed.", **shares
        )
    return words.say("It flags {rate} of {cases}, within the {capacity} that can be reviewed.", **shares)


def saving(words: Wording) -> str:
    cost = value_of(words.figures, "cost")
    if cost is None:
        return ""
    nothing = value_of(words.report.baselines.get("nothing", {}), "cost")
    saved = words.operating.saving if words.operating else None if nothing is None else nothing - cost
    if saved is None:
        return words.say("On the test data its errors cost {cost}.", cost=words.money(cost))
    amounts = {"cost": words.money(cost), "amount": words.money(abs(saved))}
    if saved < 0:
        return words.say(
            "On the test data its errors cost {cost}: {amount} more than flagging nothing.", **amounts
        )
    return words.say(
        "On the test data its errors cost {cost}: {amount} less than flagging nothing.", **amounts
    )


def capacity_cost(threshold: Threshold | None, words: Wording) -> str:
    if not threshold or not threshold.capacity_cost or threshold.capacity_cost < 0:
        return ""
    return words.say(
        "The capacity limit costs {amount}, against the cheapest threshold with no limit.",
        amount=words.money(threshold.capacity_cost),
    )


def projection(words: Wording) -> str:
    if (projected := words.report.projection) is None:
        return ""
    figures = projected.at.get(words.report.operating or "", {})
    precision, rate = value_of(figures, "precision"), value_of(figures, "flag_rate")
    if precision is None or rate is None:
        return ""
    return words.say(
        "If {prevalence} of live {cases} are {positives}, it would flag {rate:share}, and {precision:share} "
        "of its flags would be right.",
        prevalence=words.share(projected.prevalence, exact_decimals("prevalence", projected.prevalence)),
        cases=words.cases,
        positives=words.positives,
        rate=rate,
        precision=precision,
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
            "Where the model said {expected}, it came true {observed} of the time.",
            expected=words.share(example.expected, 0),
            observed=words.share(example.observed.value, 0),
        ),
    )


def spread(slice_: Slice, words: Wording, measure: str) -> str:
    """From the worst group to the best."""
    values = {
        group.name: value_of(figures_at(group.candidate, slice_.threshold), slice_.metric)
        for group in slice_.groups
        if group.name in (slice_.best, slice_.worst)
    }
    if slice_.worst is None or slice_.best is None or not slice_.gap:
        return ""
    return words.say(
        "{measure} runs from {low} for {slice} “{worst}” to {high} for “{best}”.",
        measure=measure,
        slice=short_name(slice_.name, 28),
        low=words.figure(slice_.metric, values[slice_.worst]),
        worst=short_name(slice_.worst, 28),
        high=words.figure(slice_.metric, values[slice_.best]),
        best=short_name(slice_.best, 28),
    )


def _widest_gap(words: Wording) -> str:
    if not (slices := words.report.slices):
        return ""
    widest = max(slices, key=lambda each: each.gap or 0)
    stated = spread(widest, words, plain_name(widest.metric, words))
    if any(group.weak for each in slices for group in each.groups):
        return stated
    return words.sentences(stated, words.say("No group is shown to be clearly weaker than the rest."))
