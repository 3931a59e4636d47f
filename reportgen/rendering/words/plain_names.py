"""Metrics in everyday words, for page 1, where they mean the same in every task."""

from reportgen.resources import translatable as _

PLAIN_NAMES = {
    "fnr": _("Share of {positives} missed"),
    "flag_rate": _("Share of {cases} flagged"),
    "fpr": _("Share of other {cases} flagged by mistake"),
    "specificity": _("Share of other {cases} rightly cleared"),
    "accuracy": _("Share of {cases} decided rightly"),
    "average_precision": _("Ranking quality, from 0 to 1 (average precision)"),
    "roc_auc": _("Ranking quality, from 0 to 1 (ROC AUC)"),
    "f1": _("Balance of misses and false alarms (F1)"),
    "brier": _("Error in the stated chances (Brier score)"),
    "cost": _("Cost of errors in the whole test"),
    "cost_per_case": _("Cost of errors, averaged over all {cases}"),
    "log_loss": _("Error in the stated chances (log loss)"),
}
