"""What a document says of a model that gives each case any number of labels."""

from reportgen.rendering.tasks.multilabel.errors import appendix_parts, champion_parts, errors
from reportgen.rendering.tasks.multilabel.first_page import highlights, outcome_sentence
from reportgen.rendering.tasks.task_view import TaskView
from reportgen.rendering.words.user_text import short_name
from reportgen.rendering.words.wording import Wording
from reportgen.resources import translatable as _

_PLAIN_NAMES = {
    "recall": _("Share of {cases} caught"),
    "precision": _("Share right, when given"),
    "fnr": _("Share of true labels missed"),
    "fpr": _("Share of absent labels given by mistake"),
    "recall_micro": _("Share of true labels caught"),
    "precision_micro": _("Share of given labels that are right"),
    "f1_micro": _("Balance of misses and false alarms (F1)"),
    "recall_macro": _("Share caught, averaged over labels"),
    "precision_macro": _("Share right when given, averaged over labels"),
    "f1_macro": _("Balance of errors, averaged over labels (F1)"),
    "average_precision_micro": _("Ranking quality, from 0 to 1 (average precision)"),
    "average_precision_macro": _("Ranking quality, averaged over labels (average precision)"),
    "roc_auc_micro": _("Ranking quality, from 0 to 1 (ROC AUC)"),
    "roc_auc_macro": _("Ranking quality, averaged over labels (ROC AUC)"),
    "exact_match": _("Share of {cases} with every label right"),
    "hamming_loss": _("Share of all yes-or-no answers that are wrong"),
}


def _truth(words: Wording) -> str:
    if isinstance(column := words.report.settings.data.label, str):
        return words.say("A case's true labels are those listed in “{column}”.", column=short_name(column))
    return words.say("Each label has a column that says whether a case truly has it.")


MULTILABEL = TaskView(
    run_metrics=(
        "precision_micro",
        "recall_micro",
        "f1_micro",
        "f1_macro",
        "hamming_loss",
        "exact_match",
        "average_precision_macro",
    ),
    headline_metrics=("recall_micro", "precision_micro", "f1_macro", "exact_match"),
    key_metrics=("recall_micro", "precision_micro", "exact_match"),
    group_metrics=("fpr", "recall_micro"),
    unequal_errors={
        "fnr": _("Of {base} true labels, {value} are missed in {place}, against {rest} in “{other}”.")
    },
    champion_metrics=(
        "f1_micro",
        "average_precision_micro",
        "recall_micro",
        "precision_micro",
        "f1_macro",
        "average_precision_macro",
        "exact_match",
    ),
    plain_names=_PLAIN_NAMES,
    in_every_class=_("{measure} for every label"),
    in_one_class=_("{measure} for the label “{name}”"),
    baselines=("nothing",),
    baseline_meaning=_("The line is what giving no label at all would score."),
    positives=lambda words: words.say("{cases} with the label", cases=words.cases),
    cases=lambda words: words.say(
        "{rows:count}, of which {positives:count} have at least one of the {labels:count} labels",
        rows=words.value("rows"),
        positives=words.value("positives"),
        labels=len(words.report.data.classes),
    ),
    outcome=outcome_sentence,
    truth=_truth,
    output=Wording.score_scale,
    no_weak_group=lambda words: words.say(
        "No group is shown to get clearly more labels wrong than the rest."
    ),
    highlights=highlights,
    sections=lambda words: {"errors": errors(words)},
    champion_parts=champion_parts,
    appendix_parts=appendix_parts,
)
