"""What a document says of a model that predicts a number."""

from reportgen.rendering.tasks.regression.amounts import details_of, in_unit
from reportgen.rendering.tasks.regression.errors import appendix_parts, errors, ranges
from reportgen.rendering.tasks.regression.first_page import highlights, outcome_sentence
from reportgen.rendering.tasks.task_view import TaskView
from reportgen.rendering.words.user_text import short_name
from reportgen.rendering.words.wording import Wording
from reportgen.resources import translatable as _


def _truth(words: Wording) -> str:
    return words.say(
        "The actual value of a case is in “{column}”. Its mean is {mean}, and its median {median}.",
        column=short_name(str(words.report.settings.data.label or words.say("Labels"))),
        mean=in_unit(details_of(words).label_mean, words),
        median=in_unit(details_of(words).label_median, words),
    )


def _output(words: Wording) -> str:
    has_range = words.report.settings.data.interval is not None
    return words.say(_("A number, and a range around it") if has_range else _("A number"))


REGRESSION = TaskView(
    run_metrics=("mae", "rmse", "r2", "bias", "within_tolerance"),
    headline_metrics=("mae", "rmse", "r2", "bias"),
    key_metrics=("mae", "rmse", "within_tolerance"),
    group_metrics=("mae", "bias", "within_tolerance"),
    champion_metrics=("mae", "rmse", "r2", "median_ae", "within_tolerance"),
    baselines=("median",),
    baseline_meaning=_("The line is what always predicting the median would give."),
    weights=_("Every average and share is weighted."),
    cases=lambda words: words.shown("rows"),
    outcome=outcome_sentence,
    truth=_truth,
    output=_output,
    no_weak_group=lambda words: words.say("No group is shown to have clearly larger errors than the rest."),
    highlights=highlights,
    sections=lambda words: {"errors": errors(words), "ranges": ranges(words)},
    appendix_parts=appendix_parts,
)
