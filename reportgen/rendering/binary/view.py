"""What a document says of a model that flags or clears each case."""

from reportgen.rendering.binary.champion import at_same_workload, champion_exhibits
from reportgen.rendering.binary.errors import errors
from reportgen.rendering.binary.explorer import explorer
from reportgen.rendering.binary.further import further
from reportgen.rendering.binary.outcome import headlines, outcome_sentence
from reportgen.rendering.binary.thresholds import thresholds
from reportgen.rendering.words.classifiers import COMPARED, scale_name
from reportgen.rendering.words.plain_names import PLAIN_NAMES
from reportgen.rendering.words.task_view import ChanceWords, TaskView
from reportgen.rendering.words.user_text import short_name
from reportgen.rendering.words.wording import Wording
from reportgen.resources import translatable as _

_UNTELLING_LABELS = frozenset({"1", "1.0", "true", "yes", "positive"})


def _positives(words: Wording) -> str:
    if (label := words.report.data.classes[-1]).lower() in _UNTELLING_LABELS:
        return words.say("positive {cases}", cases=words.cases)
    return words.say("“{label}” {cases}", label=short_name(label, 24), cases=words.cases)


def _cases(words: Wording) -> str:
    rows, positives = words.value("rows"), words.value("positives")
    return words.say("{rows:count}, of which {positives:count} positive", rows=rows, positives=positives)


def _truth(words: Wording) -> str:
    return words.say(
        "A case is positive, and should be flagged, when “{column}” is “{label}”. That holds for {share}.",
        column=words.label_column,
        label=short_name(words.report.data.classes[-1]),
        share=words.shown("prevalence"),
    )


def _no_weak_group(words: Wording) -> str:
    """Names what was searched, which with no threshold is nothing."""
    said = words.say("No group is shown to get a clearly larger share of misses or of false alarms.")
    return "" if words.value("tp") is None else said


BINARY = TaskView[Wording](
    run_metrics=("average_precision", "roc_auc", "threshold", "precision", "recall", "f1", "flag_rate"),
    headline_metrics=("recall", "precision", "average_precision", "roc_auc"),
    key_metrics=("recall", "precision", "average_precision"),
    group_metrics=("flag_rate", "fpr", "recall"),
    unequal_errors={
        "fnr": _("Of {base} {positives}, {value} are missed in {place}, against {rest} in “{other}”."),
        "fpr": _(
            "Of {base} {cases} that should be cleared, {value} are flagged in {place}, against {rest} "
            "in “{other}”."
        ),
    },
    champion_metrics=COMPARED,
    plain_names=PLAIN_NAMES
    | {"recall": _("Share of {positives} caught"), "precision": _("Share of flags that are right")},
    baseline=(("random", "nothing"), _("The line is what flagging at random would give.")),
    chances=ChanceWords(
        totals=_("In all, the scores promise {expected} positives, and there were {observed}."),
        axis=_("Chance given by the model"),
    ),
    positives=_positives,
    cases=_cases,
    outcome=outcome_sentence,
    truth=_truth,
    output=scale_name,
    champion_lead=at_same_workload,
    no_weak_group=_no_weak_group,
    sections=(headlines, errors, thresholds, explorer, champion_exhibits, further),
)
