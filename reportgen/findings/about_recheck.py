"""Findings of a recheck."""

from reportgen.findings.kind import Kind
from reportgen.resources import translatable as _

NOT_APPROVED = Kind(
    "not-approved",
    "critical",
    _("The earlier report is not approved"),
    _("Report {report} has no complete approval on record, so there is none for this recheck to confirm."),
)
SAME_DATA = Kind(
    "same-data",
    "critical",
    _("The data is not new"),
    _("Cases of the earlier report are used again, and they say nothing about the time since."),
)
LABELS_PENDING = Kind(
    "labels-pending",
    "critical",
    _("The true outcomes are not known yet"),
    _("None of the {cases:count} cases has a known outcome, so nothing shows how often the model is right."),
)
LABELS_UNEVEN = Kind(
    "labels-uneven",
    "critical",
    _("Outcomes are missing unevenly"),
    _("{missing:count} of {cases:count} cases have no outcome yet, and the rest are no fair sample."),
)
LABELS_MISSING = Kind(
    "labels-missing",
    "warning",
    _("Some outcomes are not known yet"),
    _(
        "{missing:count} of {cases:count} cases have none. They are spread evenly, but if one outcome "
        "takes longer to be known, the figures still lean."
    ),
)
LABELS_SAMPLED = Kind(
    "labels-sampled",
    "warning",
    _("The misses are estimated from a sample"),
    _(
        "{missing:count} of {cases:count} cases have no known outcome. If the cleared cases that have one "
        "were not picked at random, the figures are wrong."
    ),
)
LABEL_COLUMN_ABSENT = Kind(
    "label-column-absent",
    "warning",
    _("The column of outcomes is absent"),
    _(
        "The new data has no column “{column}”, which held the outcomes in the earlier report. If another "
        "column holds them, name it in data.label."
    ),
).or_with(
    "used",
    title=_("The outcomes come from another column"),
    sentence=_(
        "The new data has no column “{column}”, which held the outcomes in the earlier report. “{used}” was "
        "read in its place."
    ),
)
REVIEW_OVERDUE = Kind(
    "review-overdue",
    "warning",
    _("The review is overdue"),
    _("The approval ran until {day}. A recheck does not renew it; only its signers can."),
)
WORSE_THAN_SIGNED = Kind(
    "worse-than-signed",
    "warning",
    _("The model has lost ground"),
    _("{metric:metric}: clearly worse than in the earlier report."),
)
SCORES_SHIFTED = Kind(
    "scores-shifted",
    "warning",
    _("The model's answers have shifted"),
    _("They differ from those in the earlier test by more than chance explains."),
)
MIX_SHIFTED = Kind(
    "mix-shifted",
    "warning",
    _("The mix of cases has shifted"),
    _("The “{slice}” groups have other shares than in the earlier test."),
)
