"""What is said alike of every model that scores classes."""

from reportgen.rendering.words.wording import Wording
from reportgen.resources import translatable as _

_SCALE_NAMES = {
    "probability": _("Probabilities"),
    "logit": _("Logits"),
    "raw": _("Raw scores, which are not probabilities"),
    None: _("Labels, with no scores"),
}

COMPARED = (
    "average_precision",
    "f1",
    "recall",
    "precision",
    "flag_rate",
    "cost",
    "roc_auc",
    "brier",
    "log_loss",
)


def scale_name(words: Wording) -> str:
    return words.say(_SCALE_NAMES[words.report.data.scale])
