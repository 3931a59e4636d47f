"""Findings about rows that have dates."""

from reportgen.findings.kind import Kind
from reportgen.resources import translatable as _

WORSE_THAN_NAIVE = Kind(
    "worse-than-naive",
    "warning",
    _("The model does worse than repeating the last value"),
    _(
        "Its average error is {error:number}, against {naive:number}. Repeating needs the last actual value "
        "to be known, which a model that forecasts further ahead does not have."
    ),
)
ERRORS_CORRELATED = Kind(
    "errors-correlated",
    "warning",
    _("Errors come in streaks"),
    _(
        "Results differ clearly between stretches of time, so the test says less than its number of cases "
        "suggests. The criteria allow for that."
    ),
)
