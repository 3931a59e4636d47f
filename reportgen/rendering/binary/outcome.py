"""What the model catches and misses, as page 1 says it."""

from reportgen.rendering.binary.bands import bands_sentence
from reportgen.rendering.exhibits import Headline, Headlines, metric_headline
from reportgen.rendering.words.scaled_counts import Outcome, outcome
from reportgen.rendering.words.user_text import short_name
from reportgen.rendering.words.wording import Wording
from reportgen.report.judgements import (
    against_champion,
    capacity_use,
    figures_at,
    has_own_decisions,
    value_of,
)
from reportgen.resources import translatable as _

_FLAGS = {"higher": _("Flags a score of {value} or more"), "lower": _("Flags a score of {value} or less")}
_WORKLOADS = {
    "about": _("That is about the {capacity} that can be reviewed."),
    "over": _("That is more than the {capacity} that can be reviewed."),
}


def outcome_sentence(words: Wording) -> str:
    say = words.say
    if (counted := _counted(words)) is None:
        if words.operating:
            return say(
                "No threshold meets the rule “{name}”, so the report cannot say what the model would flag.",
                name=short_name(words.operating.name),
            )
        return say("No threshold is set, so the report can only say how well the model ranks the cases.")
    tp, fn, fp, _tn = counted.models[0]
    caught, alarms, missed, total, flagged = counted.shown(words, tp, fp, fn, tp + fn, tp + fp)
    errors = say(
        _("It catches {caught} of the {total} {positives}, misses {missed} and raises {alarms}.")
        if tp + fn
        else _("The data holds no {positives}, so that makes {alarms}."),
        caught=caught,
        total=total,
        positives=words.positives,
        missed=missed,
        alarms=words.say_counted(
            "{alarms} false alarm", "{alarms} false alarms", 1 if alarms == "1" else 2, alarms=alarms
        ),
    )
    flags = say("{of_all}, the model flags {flagged}.", of_all=counted.of_all(words), flagged=flagged)
    return words.sentences(flags, errors)


def headlines(words: Wording) -> Headlines:
    if (counted := _counted(words)) is None:
        keys = [key for key in ("roc_auc", "average_precision") if words.value(key) is not None]
        numbers = [metric_headline(key, words) for key in keys]
        return Headlines(outcome_sentence(words), numbers, _ranking(words))
    say, report = words.say, words.report
    names = (
        (say("{positives} caught", positives=words.positives), say("rightly flagged"), 0, "recall"),
        (say("False alarms"), say("other {cases}, flagged by mistake", cases=words.cases), 2, "fpr"),
        (say("{positives} missed", positives=words.positives), say("not flagged"), 1, "recall"),
    )
    numbers = []
    for name, meaning, cell, key in names:
        new, *old = counted.shown(words, *(counts[cell] for counts in counted.models))
        contrast = against_champion(report, key, report.operating)
        headline = Headline(name, new, meaning)
        numbers.append(headline.beside(old[0], contrast, words) if old else headline)
    tp, fn, fp, _tn = counted.models[0]
    total, flagged = counted.shown(words, tp + fn, tp + fp)
    lead = say(
        "{of_all}, {total} are {positives}. The model flags {flagged}.",
        of_all=counted.of_all(words),
        total=total,
        positives=words.positives,
        flagged=flagged,
    )
    facts = []
    if words.operating and words.operating.value is not None:
        flags = _FLAGS[report.settings.data.direction]
        facts.append((say("Threshold"), say(flags, value=words.score(words.operating.value))))
    elif has_own_decisions(report):
        facts.append((say("Threshold"), say("The model's own decisions")))
    note = words.sentences(
        _cost(counted, words) or _at_random(counted, words), bands_sentence(counted, words)
    )
    return Headlines(words.sentences(lead, _workload(counted, words)), numbers, note, facts)


def base_note(words: Wording) -> str:
    """Names the one difference between the counts of page 1 and all that follow."""
    counted = _counted(words)
    return counted.note(words) if counted else ""


def _counted(words: Wording) -> Outcome | None:
    """This model's counts, then the champion's. None if no case is decided, for want of a threshold."""
    report = words.report
    sides = [report.candidate, *([report.comparison.champion] if report.comparison else [])]
    models = []
    for figures in (figures_at(side, report.operating) for side in sides):
        if value_of(figures, "tp") is None:
            break
        tp, fn, fp, tn = (value_of(figures, key) or 0.0 for key in ("tp", "fn", "fp", "tn"))
        models.append([(tp, fn), (fp, tn)])
    return outcome(models, words) if models else None


def _workload(counted: Outcome, words: Wording) -> str:
    use = capacity_use(words.report, words.operating) if words.operating else None
    if use is None:
        return ""
    capacity = words.count((words.report.capacity or 0) * counted.base)
    return words.say(
        _WORKLOADS.get(use, _("That is within the {capacity} that can be reviewed.")), capacity=capacity
    )


def _cost(counted: Outcome, words: Wording) -> str:
    """On the base of the counts above it."""
    report = words.report
    contrast = against_champion(report, "cost", report.operating)
    costs = (
        words.value("cost"),
        contrast and contrast.theirs,
        value_of(report.baselines.get("nothing", {}), "cost"),
    )
    new, old, nothing = (None if cost is None else words.money(cost * counted.factor) for cost in costs)
    if new is None or nothing is None:
        return ""
    sentence = _("These errors cost {new}, against {nothing} if nothing were flagged.")
    if old:
        sentence = _(
            "These errors cost {new}, against {old} with the current model and {nothing} if nothing were "
            "flagged."
        )
    return words.say(sentence, new=new, old=old, nothing=nothing)


def _at_random(counted: Outcome, words: Wording) -> str:
    if not (caught := value_of(words.report.baselines.get("random", {}), "tp")):
        return ""
    return words.say(
        "Flagging as many at random would catch {count}.", count=words.count(caught * counted.factor)
    )


def _ranking(words: Wording) -> str:
    if (auc := words.value("roc_auc")) is None:
        return ""
    return words.say(
        "Given one of the {positives} and one other case, the model ranks them the right way round "
        "{auc:share} of the time. Guessing would manage 50%.",
        positives=words.positives,
        auc=auc,
    )
