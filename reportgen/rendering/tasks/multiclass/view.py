"""What a document says of a model that puts each case in one of several classes."""

from reportgen.rendering.tasks.multiclass.abstaining import abstaining
from reportgen.rendering.tasks.multiclass.errors import appendix_parts, errors
from reportgen.rendering.tasks.multiclass.first_page import highlights, outcome_sentence
from reportgen.rendering.tasks.task_view import TaskView
from reportgen.rendering.words.task_words import CLASSIFIER_CHAMPION_METRICS, CalibrationWords
from reportgen.rendering.words.wording import Wording
from reportgen.resources import translatable as _

_PLAIN_NAMES = {
    "recall": _("Share of {cases} recognised"),
    "precision": _("Share of answers that are right"),
    "recall_macro": _("Share recognised, averaged over classes"),
    "f1_macro": _("Balance of errors, averaged over classes (F1)"),
    "answered_rate": _("Share of {cases} that the model answers"),
    "accuracy_answered": _("Share of its answers that are right"),
}

MULTICLASS = TaskView(
    run_metrics=("balanced_accuracy", "precision_macro", "recall_macro", "f1_macro", "roc_auc_macro"),
    headline_metrics=("recall_macro", "precision_macro", "f1_macro", "accuracy"),
    key_metrics=("recall_macro", "f1_macro", "accuracy"),
    group_metrics=("accuracy", "recall_macro", "answered_rate", "accuracy_answered"),
    unequal_errors={
        "error_rate": _(
            "Of {base} {cases}, {value} get a wrong answer in {place}, against {rest} in “{other}”."
        )
    },
    champion_metrics=(
        "recall_macro",
        "accuracy",
        "answered_rate",
        "accuracy_answered",
        *CLASSIFIER_CHAMPION_METRICS,
    ),
    glossary_metrics=("prevalence", "tp", "fp", "fn", "tn"),
    plain_names=_PLAIN_NAMES,
    baselines=("majority",),
    baseline_meaning=_("The line is what always answering the commonest class would give."),
    calibration=CalibrationWords(
        totals=_("In all, the scores promise {expected} right answers, and there were {observed}."),
        axis=_("Chance given to the chosen class"),
    ),
    cases=lambda words: words.say(
        "{rows:count}, in {classes:count} classes",
        rows=words.value("rows"),
        classes=len(words.report.data.classes),
    ),
    outcome=outcome_sentence,
    truth=lambda words: words.say(
        "The right answer for a case is its class in “{column}”.",
        column=words.label_column,
    ),
    output=Wording.score_scale,
    no_weak_group=lambda words: words.say(
        "No group is shown to get clearly more wrong answers than the rest."
    ),
    highlights=highlights,
    sections=lambda words: {"abstaining": abstaining(words), "errors": errors(words)},
    appendix_parts=appendix_parts,
)
