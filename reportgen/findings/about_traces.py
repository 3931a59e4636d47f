"""Findings about how the traces of an evaluation run were read."""

from reportgen.findings.kind import Kind
from reportgen.resources import translatable as _

SCORERS_LEFT_OUT = Kind(
    "scorers-left-out",
    "warning",
    _("Some checks are not in this report"),
    _("These checks gave no pass, fail or number for most answers, and are left out: {names}."),
).or_with(
    "limit",
    sentence=_("A report holds at most {limit:count} checks, so these are left out: {names}."),
)
SCORERS_DIFFER = Kind(
    "scorers-differ",
    "warning",
    _("The two models were not graded alike"),
    _("These checks changed between the two tests, which may explain any difference: {names}."),
)
GRADES_COMBINED = Kind(
    "grades-combined",
    "note",
    _("Some answers were graded several times"),
    _("{name} graded {rows:count} of the answers repeatedly. All had to pass; numbers were averaged."),
)
CASES_UNTRACED = Kind(
    "cases-untraced",
    "warning",
    _("Some cases left no record"),
    _("MLflow has no trace for {rows:count} of the {total:count} cases. Their grades count as missing."),
)
INPUTS_UNKNOWN = Kind(
    "inputs-unknown",
    "warning",
    _("Some questions are not on record"),
    _("MLflow has no inputs for {rows:count} of the {total:count} answers. Each was taken for a new case."),
)
EVALUATED_AGAIN = Kind(
    "evaluated-again",
    "warning",
    _("The model was tested more than once"),
    _("This report uses the last of its {runs:count} evaluation runs. The others may have gone differently."),
).or_with(
    "champion",
    title=_("The current model was tested more than once"),
    sentence=_("Of its {runs:count} evaluation runs, this report uses run {champion}."),
    severity="note",
)
