"""The words for each kind of error, so that no sentence has to say only "worse" or "weaker"."""

from dataclasses import dataclass

from reportgen.resources import translatable as _


@dataclass(frozen=True, kw_only=True)
class ErrorWords:
    key: str
    """The metric on which groups are searched for this error."""
    opposites: tuple[str, ...] = ()
    """The metrics that are one minus that one."""
    others: tuple[str, ...] = ()
    """Further metrics that this error makes worse."""
    too_much: str
    """The title of a risk that a criterion on this error is not met."""
    maybe_too_much: str
    """The title of a risk that such a criterion is undecided."""
    in_a_group: str
    """The title of a risk that the error gathers in a group."""
    in_groups: str
    """A sentence that lists the groups in which it gathers."""
    remark: str
    """The words beside such a group in a table."""
    compared: str
    """A sentence that sets a group's error against another figure. Shares are told as so many in 100."""
    in_return: str = ""
    """What to say of a group that has less of this error, and more of another."""


MISSES = ErrorWords(
    key="fnr",
    opposites=("recall", "recall_micro"),
    others=("recall_macro",),
    too_much=_("It misses too many {positives}"),
    maybe_too_much=_("It may miss too many {positives}"),
    in_a_group=_("It misses more {positives} in one group"),
    in_groups=_("Misses are clearly more common for {groups}."),
    remark=_("more misses"),
    compared=_("Of {base} {positives}, {value} are missed in {place}, against {rest} {where}."),
    in_return=_("In return, it misses fewer there."),
)
FALSE_ALARMS = ErrorWords(
    key="fpr",
    opposites=("specificity", "specificity_micro"),
    others=("precision", "precision_micro", "precision_macro"),
    too_much=_("It raises too many false alarms"),
    maybe_too_much=_("It may raise too many false alarms"),
    in_a_group=_("It raises more false alarms in one group"),
    in_groups=_("False alarms are clearly more common for {groups}."),
    remark=_("more false alarms"),
    compared=_(
        "Of {base} {cases} that should be cleared, {value} are flagged in {place}, against {rest} {where}."
    ),
    in_return=_("In return, it raises fewer false alarms there."),
)
WRONG_ANSWERS = ErrorWords(
    key="error_rate",
    opposites=("accuracy",),
    others=("balanced_accuracy", "recall_macro", "f1_macro", "accuracy_answered"),
    too_much=_("It gives too many wrong answers"),
    maybe_too_much=_("It may give too many wrong answers"),
    in_a_group=_("It gives more wrong answers in one group"),
    in_groups=_("Wrong answers are clearly more common for {groups}."),
    remark=_("more wrong answers"),
    compared=_("Of {base} {cases}, {value} get a wrong answer in {place}, against {rest} {where}."),
)
LARGE_ERRORS = ErrorWords(
    key="mae",
    others=("rmse", "median_ae", "mape", "wape", "within_tolerance", "max_error"),
    too_much=_("Its predictions are too far off"),
    maybe_too_much=_("Its predictions may be too far off"),
    in_a_group=_("Its predictions are further off in one group"),
    in_groups=_("Predictions are clearly further off for {groups}."),
    remark=_("larger errors"),
    compared=_("It is off by {value} on average in {place}, against {rest} {where}."),
)
# A report gives each of its grades one of these two, under the grade's own key.
FAILED_CHECK = ErrorWords(
    key="",
    too_much=_("Too many {cases} fail a check"),
    maybe_too_much=_("Too many {cases} may fail a check"),
    in_a_group=_("More {cases} fail a check in one group"),
    in_groups=_("Clearly more {cases} fail “{measure}” for {groups}."),
    remark=_("more fails on “{measure}”"),
    compared=_("Of {base} {cases}, {value} fail “{measure}” in {place}, against {rest} {where}."),
)
WORSE_GRADES = ErrorWords(
    key="",
    too_much=_("A grade falls short"),
    maybe_too_much=_("A grade may fall short"),
    in_a_group=_("A grade is worse in one group"),
    in_groups=_("“{measure}” is clearly worse for {groups}."),
    remark=_("a worse “{measure}”"),
    compared=_("“{measure}” averages {value} in {place}, against {rest} {where}."),
)
