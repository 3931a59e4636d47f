"""Findings that arise while the data is read."""

from reportgen.findings.kind import Kind
from reportgen.resources import translatable as _

ROWS_DROPPED = Kind(
    "rows-dropped",
    "warning",
    _("Some rows were left out"),
    _("{dropped:count} of {total:count} rows lacked a needed value and count in no figure."),
)
