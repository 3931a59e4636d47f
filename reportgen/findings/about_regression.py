"""Findings about the errors of a predicted number."""

from reportgen.findings.kind import Kind
from reportgen.resources import translatable as _

CONSTANT_LABEL = Kind(
    "constant-label",
    "critical",
    _("The actual value never varies"),
    _("Every case has the same actual value, so this data cannot show whether the model tells cases apart."),
)
NO_SKILL = Kind(
    "no-better-than-constant",
    "critical",
    _("The model is no better than a fixed guess"),
    _("Giving every case the same middling value would be at least as accurate."),
)
BASELINE_AS_GOOD = Kind(
    "baseline-as-good",
    "warning",
    _("A fixed guess does as well on a measure"),
    _("{metric:metric}: giving every case the same middling value would do at least as well."),
)
SUSPICIOUSLY_EXACT = Kind(
    "suspiciously-exact",
    "warning",
    _("The result is suspiciously good"),
    _(
        "The predictions match the actual values almost exactly. Check that the model was not trained on "
        "these cases and that no input gives the answer away."
    ),
)
RANGES_TOO_NARROW = Kind(
    "intervals-too-narrow",
    "warning",
    _("The predicted ranges promise too much"),
    _("They should hold the actual value in {level:share} of cases, and did in {coverage:share}."),
)
FEW_CASES = Kind(
    "few-cases",
    "warning",
    _("There are few cases"),
    _("The number of cases is only {cases:count}, so every figure is uncertain."),
)
HEAVY_TAIL = Kind(
    "heavy-tailed-errors",
    "note",
    _("A few errors are far larger than the rest"),
    _(
        "Root mean squared error and R² hang on those few, so they are less certain than their intervals "
        "say. Judge the model by its mean or median error, or by the share within tolerance."
    ),
)
ERRORS_ON_GRID = Kind(
    "errors-on-grid",
    "note",
    _("The errors were summed on the cluster"),
    _(
        "Averages, shares and the largest error are exact, and the median error is off by at most "
        "{median_error:bound}. Intervals, charts and fixed guesses are estimated from {drawn:count} rows."
    ),
)
