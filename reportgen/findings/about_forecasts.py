"""Findings about a regression whose rows have dates."""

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
