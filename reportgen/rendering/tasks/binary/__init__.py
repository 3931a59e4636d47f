"""What a document says of a model that flags or clears each case."""

from reportgen.rendering.tasks.binary.appendix import appendix_parts
from reportgen.rendering.tasks.binary.champion import at_same_workload, champion_parts
from reportgen.rendering.tasks.binary.errors import errors
from reportgen.rendering.tasks.binary.first_page import highlights, outcome_sentence
from reportgen.rendering.tasks.binary.thresholds import thresholds
from reportgen.rendering.tasks.task_view import CLASSIFIER_CHAMPION_METRICS, TaskView
from reportgen.rendering.words.error_words import FALSE_ALARMS, MISSES
from reportgen.rendering.words.user_text import short_name
from reportgen.rendering.words.wording import CalibrationWords, Wording
from reportgen.resources import translatable as _

_MEANINGLESS_LABELS = frozenset({"1", "1.0", "true", "yes", "positive"})


def _positives(words: Wording) -> str:
    if (label := words.report.data.classes[-1]).lower() in _MEANINGLESS_LABELS:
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
    """Say that no group gets more errors, unless there is no threshold and so no error to search."""
    said = words.say("No group is shown to get a clearly larger share of misses or of false alarms.")
    return "" if words.value("tp") is None else said


BINARY = TaskView(
    run_metrics=("average_precision", "roc_auc", "threshold", "precision", "recall", "f1", "flag_rate"),
    headline_metrics=("recall", "precision", "average_precision", "roc_auc"),
    key_metrics=("recall", "precision", "average_precision"),
    group_metrics=("flag_rate", "fpr", "recall"),
    errors=(MISSES, FALSE_ALARMS),
    champion_metrics=CLASSIFIER_CHAMPION_METRICS,
    baselines=("random", "nothing"),
    baseline_meaning=_("The line is what flagging at random would give."),
    calibration=CalibrationWords(
        totals=_("In all, the scores promise {expected} positives, and there were {observed}."),
        axis=_("Chance given by the model"),
    ),
    positives=_positives,
    cases=_cases,
    outcome=outcome_sentence,
    truth=_truth,
    output=Wording.score_scale,
    champion_lead=at_same_workload,
    no_weak_group=_no_weak_group,
    highlights=highlights,
    sections=lambda words: {"errors": errors(words), "thresholds": thresholds(words)},
    champion_parts=champion_parts,
    appendix_parts=appendix_parts,
)
