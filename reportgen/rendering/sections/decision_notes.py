"""Page 1's "What else to know": one line from each later section."""

from collections.abc import Collection

from reportgen.rendering.words.conclusions import against_champion, calibration_conclusion, spread
from reportgen.rendering.words.user_text import shortened
from reportgen.rendering.words.wording import Wording
from reportgen.report.figures import Estimate
from reportgen.report.judgements import capacity_use, figures_at, value_of
from reportgen.resources import translatable as _

_FULL_PAGE = 6
_WITHIN = _("It flags {rate} of {cases}, within the {capacity} that can be reviewed.")
_WORKLOADS = {
    "spare": _WITHIN,
    "full": _WITHIN,
    "about": _("It flags {rate} of {cases}, which is about the {capacity} that can be reviewed."),
    "over": _("It flags {rate} of {cases}, more than the {capacity} that can be reviewed."),
}


def points(words: Wording, findings_shown: Collection[str]) -> list[tuple[str, str]]:
    """Topics and sentences, leaving out what a finding on the same page says already."""
    say = words.say
    model = words.report.settings.model
    topics = [
        (say("Current model"), against_champion(words)),
        (say("Mistakes"), words.task.mistakes(words)),
        (say("Workload"), "" if "over-capacity" in findings_shown else _workload(words)),
        (say("Cost"), words.sentences(_saving(words), _champion_cost(words))),
        (say("Projection"), _projection(words)),
        (say("Groups"), "" if "weak-group" in findings_shown else _groups(words)),
        (say("Intended use"), shortened(model.intended_use or "", 200)),
    ]
    found = [(topic, sentence) for topic, sentence in topics if sentence]
    if_room = [
        (say("Certainty"), _certainty(words)),
        *(
            ("" if n else say("Known limits"), shortened(text, 200))
            for n, text in enumerate(model.limitations)
        ),
        (say("Scores"), "" if "miscalibrated" in findings_shown else calibration_conclusion(words)),
    ]
    room = max(0, _FULL_PAGE - len(found) - len(findings_shown))
    return found + [(topic, sentence) for topic, sentence in if_room if sentence][:room]


def _certainty(words: Wording) -> str:
    recall = words.figures.get("recall", Estimate())
    if recall.low is None or recall.high is None or not words.report.gates:
        return ""
    return words.say(
        "The test is a sample: the true share of {positives} caught is likely between {low} and {high}.",
        low=words.share(recall.low, 0),
        high=words.share(recall.high, 0),
        positives=words.positives,
    )


def _workload(words: Wording) -> str:
    capacity, rate = words.report.capacity, words.value("flag_rate")
    use = capacity_use(words.report, words.operating) if words.operating else None
    if capacity is None or rate is None or use is None:
        return ""
    decimals = next((n for n in range(1, 9) if round(100 * rate, n) != round(100 * capacity, n)), 1)
    shares = {
        "rate": words.share(rate, decimals),
        "capacity": words.limit("flag_rate", capacity),
        "cases": words.cases,
    }
    return words.say(_WORKLOADS[use], **shares)


def _saving(words: Wording) -> str:
    cost = words.value("cost")
    if cost is None:
        return ""
    nothing = value_of(words.report.baselines.get("nothing", {}), "cost")
    saved = words.operating.saving if words.operating else None if nothing is None else nothing - cost
    if saved is None:
        return words.say("On the test data its errors cost {cost}.", cost=words.money(cost))
    amounts = {"cost": words.money(cost), "amount": words.money(abs(saved))}
    more = _("On the test data its errors cost {cost}, which is {amount} more than flagging nothing.")
    less = _("On the test data its errors cost {cost}, which is {amount} less than flagging nothing.")
    return words.say(more if saved < 0 else less, **amounts)


def _champion_cost(words: Wording) -> str:
    comparison = words.report.comparison
    cost = value_of(figures_at(comparison.champion, words.report.operating), "cost") if comparison else None
    return (
        "" if cost is None else words.say("The current model's errors cost {cost}.", cost=words.money(cost))
    )


def _projection(words: Wording) -> str:
    if (projected := words.report.projection) is None:
        return ""
    figures = projected.at.get(words.report.operating or "", {})
    precision, rate = value_of(figures, "precision"), value_of(figures, "flag_rate")
    if precision is None or rate is None:
        return ""
    return words.say(
        "If {prevalence} of live {cases} are {positives}, it would flag {rate:share}, and {precision:share} "
        "of its flags would be right.",
        prevalence=words.limit("prevalence", projected.prevalence),
        cases=words.cases,
        positives=words.positives,
        rate=rate,
        precision=precision,
    )


def _groups(words: Wording) -> str:
    """The spread is left to the later pages: between small groups it is mostly chance."""
    slices = words.report.slices
    groups = [group for each in slices for group in each.groups]
    if weak := next((each for each in slices if any(group.weak for group in each.groups)), None):
        return spread(weak, words, words.plain_name(weak.metric))
    has_failed = any(gate.slice and gate.status == "fail" for gate in words.report.gates)
    if has_failed or all(each.gap is None for each in slices):
        return ""
    small = sum(group.small for group in groups)
    return words.sentences(
        words.task.no_weak_group(words),
        words.say(
            "Groups with too few cases to check: {small:count} of {total:count}.",
            small=small,
            total=len(groups),
        )
        if small
        else None,
    )
