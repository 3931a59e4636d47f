"""Findings about who the model fails."""

from typing import Any

from reportgen.findings.kind import Kind
from reportgen.resources import translatable as _
from reportgen.stats.metrics.registry import SHIPPED


def figures(metric: str, **values: float) -> dict[str, Any]:
    """Return a finding's values for an error of a group. An error that is no share gets its own sentence."""
    return {"metric": metric, **values} | ({} if SHIPPED[metric].unit == "share" else {"amounts": 1})


UNEQUAL_ERRORS = Kind(
    "unequal-errors",
    "warning",
    _("Errors fall more heavily on one group"),
    _("{metric:metric} is {value:share} for {slice} “{group}”, against {rest:share} for “{other}”."),
).or_with(
    "amounts",
    sentence=_(
        "{metric:metric} is {value:number} for {slice} “{group}”, against {rest:number} for “{other}”."
    ),
)
SMALL_GROUP_STANDS_OUT = Kind(
    "small-group-stands-out",
    "warning",
    _("A very small group stands out"),
    _("A “{slice}” group of under ten cases differs clearly from others. Only metrics.csv has its figures."),
)
WEAK_SEGMENT = Kind(
    "weak-segment",
    "warning",
    _("Errors gather in one kind of case"),
    _(
        "{metric:metric} is {value:share} where {segment} ({share:share} of cases), against {rest:share} "
        "elsewhere, measured on half of the test."
    ),
).or_with(
    "amounts",
    sentence=_(
        "{metric:metric} is {value:number} where {segment} ({share:share} of cases), against {rest:number} "
        "elsewhere, measured on half of the test."
    ),
)
