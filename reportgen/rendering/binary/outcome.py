"""What the model catches and misses, as page 1 says it."""

from reportgen.rendering.exhibits import Split
from reportgen.rendering.words.scaled_counts import Outcome, outcome
from reportgen.rendering.words.user_text import short_name
from reportgen.rendering.words.wording import Wording
from reportgen.report.judgements import value_of
from reportgen.resources import translatable as _


def outcome_sentence(words: Wording) -> str:
    say = words.say
    if (counted := _counted(words)) is None:
        if words.operating:
            return say(
                "No threshold meets the rule “{name}”, so the report cannot say what the model would flag.",
                name=short_name(words.operating.name),
            )
        return say("No threshold is set, so the report can only say how well the model ranks the cases.")
    tp, fp, fn, _tn = counted.counts
    caught, alarms, missed, total, flagged = counted.shown(words, tp, fp, fn, tp + fn, tp + fp)
    errors = say(
        _("It catches {caught} of the {total} {positives}, misses {missed} and raises {alarms}.")
        if tp + fn
        else _("The data holds no {positives}, so that makes {alarms}."),
        caught=caught,
        total=total,
        positives=words.positives,
        missed=missed,
        alarms=_alarms(alarms, words),
    )
    flags = say("{of_all}, the model flags {flagged}.", of_all=counted.of_all(words), flagged=flagged)
    return words.sentences(flags, errors)


def splits(words: Wording) -> list[Split]:
    if (counted := _counted(words)) is None:
        return []
    say, (tp, fp, fn, _tn) = words.say, counted.counts
    caught, alarms, missed, positives, flagged = counted.shown(words, tp, fp, fn, tp + fn, tp + fp)
    # Scaled counts are rounded, so a share with decimals would not match them.
    decimals = 1 if counted.is_actual else 0
    found = []
    if (recall := words.value("recall")) is not None:
        title = say("Of {count} {cases}", count=positives, cases=words.positives)
        right = say("{count} caught ({share})", count=caught, share=words.share(recall, decimals))
        found.append(Split(title, recall, right, say("{count} missed", count=missed)))
    if (precision := words.value("precision")) is not None:
        right = say("{count} correct ({share})", count=caught, share=words.share(precision, decimals))
        found.append(
            Split(say("Of {count} flagged", count=flagged), precision, right, _alarms(alarms, words))
        )
    return found


def baseline(words: Wording) -> str:
    if words.value("tp") is None and (auc := words.value("roc_auc")) is not None:
        return words.say(
            "Given one of the {positives} and one other case, the model ranks them the right way round "
            "{auc:share} of the time. Guessing would manage 50%.",
            positives=words.positives,
            auc=auc,
        )
    if not (chance := value_of(words.report.baselines.get("random", {}), "recall")):
        return ""
    return words.say(
        "For comparison, flagging as many at random would catch {share:share} of the {positives}.",
        share=chance,
        positives=words.positives,
    )


def _counted(words: Wording) -> Outcome | None:
    """None if no case is decided, for want of a threshold."""
    counts = [words.value(key) for key in ("tp", "fp", "fn", "tn")]
    return None if None in counts else outcome([count or 0.0 for count in counts], words)


def _alarms(count: str, words: Wording) -> str:
    return words.say_counted(
        "{alarms} false alarm", "{alarms} false alarms", 1 if count == "1" else 2, alarms=count
    )
