"""Findings about the labels of a multilabel model. Each counts the labels, as there may be hundreds."""

from reportgen.findings.kind import Kind
from reportgen.resources import translatable as _

SCORES_INVERTED = Kind(
    "label-score-inverted",
    "critical",
    _("A label's score points the wrong way"),
    _(
        "For {count:count} of {labels:count} labels, such as “{example}”, cases with the label tend to score "
        "lower than those without. The scores may be in the wrong order. They were not flipped."
    ),
)
NEVER_FOUND = Kind(
    "labels-never-found",
    "warning",
    _("Some labels are never caught"),
    _("For {count:count} of {labels:count} labels, such as “{example}”, the model misses every case."),
)
UNTESTED = Kind(
    "labels-untested",
    "warning",
    _("Some labels were not tested"),
    _(
        "For {count:count} of {labels:count} labels, such as “{example}”, the test data has no case, so it "
        "cannot show whether the model would catch one."
    ),
)
RARE = Kind(
    "rare-labels",
    "warning",
    _("Some labels have few cases"),
    _(
        "For {count:count} of {labels:count} labels, such as “{example}”, there are under 30 cases. Their "
        "figures, and averages over labels, are uncertain."
    ),
)
