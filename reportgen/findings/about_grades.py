"""Findings about grades, and about the judge that gave them."""

from reportgen.findings.kind import Kind
from reportgen.resources import translatable as _

GRADES_MISSING = Kind(
    "grades-missing",
    "warning",
    _("Some answers have no grade"),
    _(
        "“{metric:metric}” has no grade for {missing:count} of {total:count} answers. They count as "
        "not passed."
    ),
).or_with(
    "amounts",
    sentence=_(
        "“{metric:metric}” has no grade for {missing:count} of {total:count} answers. Its figure is the "
        "average of the rest, and the missing ones could be worse."
    ),
)
CHAMPION_GRADES_MISSING = Kind(
    "champion-grades-missing",
    "warning",
    _("Some of the current model's answers have no grade"),
    _(
        "The current model has no “{metric:metric}” grade for {missing:count} of {total:count} answers, so "
        "it may be better than it looks."
    ),
)
YES_TAKEN_FOR_PASS = Kind(
    "yes-taken-for-pass",
    "warning",
    _("A check may be read the wrong way round"),
    _(
        "Most answers are marked no for “{column}”, and were counted as failing it. If yes is the bad mark "
        "there, the settings must say so."
    ),
)
JUDGE_UNCHECKED = Kind(
    "judge-unchecked",
    "warning",
    _("Nobody checked the judge"),
    _(
        "Another model graded “{grades}”, and no person checked a sample. If that judge is lenient, the "
        "result looks better than it is."
    ),
)
CHECKS_UNEVEN = Kind(
    "checks-uneven",
    "critical",
    _("The checked answers are not a random sample"),
    _(
        "For “{metric:metric}”, whether a person checked an answer depends on “{cause}”. The corrected "
        "result may lean either way."
    ),
).or_with(
    "by_verdict",
    sentence=_(
        "For “{metric:metric}”, whether a person checked an answer depends on the judge's own grade. The "
        "corrected result may lean either way."
    ),
)
GRADES_INFERRED = Kind(
    "grades-inferred",
    "note",
    _("The grades were not named"),
    _("These columns hold pass and fail, or numbers, and were taken for grades: {column}."),
)
