"""Findings about the training data, further data sets and cross-validation."""

from reportgen.findings.kind import Kind
from reportgen.resources import translatable as _

OVERFIT = Kind(
    "overfit",
    "warning",
    _("The model does much better on the data that it learned from"),
    _(
        "{metric:metric} is {training:number} on “{dataset}”, and {value:number} in the test. Expect the "
        "test's figure in use."
    ),
)
DATASETS_OVERLAP = Kind(
    "datasets-overlap",
    "critical",
    _("The model was trained on some of the cases that judge it"),
    _(
        "Labels and scores repeat those of the training data “{dataset}” far more often than by chance. A "
        "model does better on the cases that it learned from than it will in use."
    ),
).or_with(
    "shared",
    sentence=_(
        "Cases that are also in the training data “{dataset}”: {shared:count}. A model does better on the "
        "cases that it learned from than it will in use."
    ),
)
CROSS_VALIDATED = Kind(
    "cross-validated",
    "warning",
    _("This judges the method, not the final model"),
    _(
        "Each case was predicted by a model trained on the others, in {folds:count} folds. The model that "
        "goes live is trained again, and has not itself been tested."
    ),
).or_with(
    "cases",
    sentence=_(
        "Each of {cases:count} cases was predicted several times by models trained on the others, and counts "
        "once. The model that goes live is trained again, and has not itself been tested."
    ),
)
