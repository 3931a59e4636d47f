"""What a binary model catches and misses, as page 1 says it."""

from reportgen.rendering.cells import count_figure, key_figure
from reportgen.rendering.sections.first_page import Highlights, threshold_fact
from reportgen.rendering.words.scaled_counts import ScaledCounts, confusion_counts, scaled_counts
from reportgen.rendering.words.user_text import short_name
from reportgen.rendering.words.wording import Wording
from reportgen.report.judgements import against_champion, capacity_use, has_own_decisions, value_of
from reportgen.resources import translatable as _

_FLAGS = {"higher": _("Flags a score of {value} or more"), "lower": _("Flags a score of {value} or less")}
_WORKLOADS = {
    "about": _("That is about the {capacity} that can be reviewed."),
    "over": _("That is more than the {capacity} that can be reviewed."),
}


def outcome_sentence(words: Wording) -> str:
    say = words.say
    if (counted := _page_one_counts(words)) is None:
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


def highlights(words: Wording) -> Highlights:
    if (counted := _page_one_counts(words)) is None:
        keys = [key for key in ("roc_auc", "average_precision") if words.value(key) is not None]
        numbers = [key_figure(key, words) for key in keys]
        return Highlights(outcome_sentence(words), numbers, [_ranking(words)])
    say, report = words.say, words.report
    caught = say("{positives} caught", positives=words.positives)
    missed = say("{positives} missed", positives=words.positives)
    by_mistake = say("other {cases}, flagged by mistake", cases=words.cases)
    numbers = [
        count_figure(caught, say("rightly flagged"), counted, 0, "recall", words, price="fpr"),
        count_figure(say("False alarms"), by_mistake, counted, 2, "fpr", words, price="recall"),
        count_figure(missed, say("not flagged"), counted, 1, "recall", words, price="fpr"),
    ]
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
        facts.append(threshold_fact(say(flags, value=words.score(words.operating.value)), words))
    elif has_own_decisions(report):
        facts.append(threshold_fact(say("The model's own decisions"), words))
    notes = [_cost(counted, words) or _at_random(counted, words)]
    return Highlights(
        words.sentences(lead, _workload(counted, words)), numbers, notes, facts, _plain_risk(words)
    )


def _plain_risk(words: Wording) -> str:
    missed, right = words.value("fnr"), words.value("precision")
    if missed is None or right is None:
        return ""
    return words.say(
        "It misses {missed} of the {positives}, and {wrong} of its flags are false alarms.",
        missed=words.share(missed, 0),
        positives=words.positives,
        wrong=words.share(1 - right, 0),
    )


def scaling_note(words: Wording) -> str:
    """Tell the reader that the counts of page 1 are scaled, and that those on later pages are not."""
    counted = _page_one_counts(words)
    return counted.note(words) if counted else ""


def _page_one_counts(words: Wording) -> ScaledCounts | None:
    """Return the scaled counts, or None if there is no threshold to decide cases by."""
    models = confusion_counts(words.report)
    return scaled_counts(models, words) if models else None


def _workload(counted: ScaledCounts, words: Wording) -> str:
    use = capacity_use(words.report, words.operating) if words.operating else None
    if use is None:
        return ""
    capacity = words.count((words.report.capacity or 0) * counted.base)
    return words.say(
        _WORKLOADS.get(use, _("That is within the {capacity} that can be reviewed.")), capacity=capacity
    )


def _cost(counted: ScaledCounts, words: Wording) -> str:
    """Say what the errors cost, scaled like the other counts of page 1."""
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


def _at_random(counted: ScaledCounts, words: Wording) -> str:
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
