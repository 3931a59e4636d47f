"""Findings about the metrics that a team defines itself."""

from reportgen.findings.kind import Kind
from reportgen.resources import translatable as _

VALUES_MISSING = Kind(
    "values-missing",
    "warning",
    _("A measure leaves out some cases"),
    _(
        "“{metric:metric}” has no value for {missing:count} of {total:count} cases. Its figure is the "
        "average of the rest, and the missing ones could be worse."
    ),
)
GATE_ON_OWN_TOTAL = Kind(
    "gate-on-total",
    "warning",
    _("A criterion limits a total"),
    _(
        "Whether the criterion “{gate}” is met depends on how many test cases there are. A limit on the "
        "figure per case would not."
    ),
)
