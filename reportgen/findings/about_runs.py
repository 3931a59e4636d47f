"""Findings about MLflow runs, and about a comparison of runs."""

from reportgen.findings.kind import Kind
from reportgen.resources import translatable as _

RANKED_ON_TUNED = Kind(
    "ranked-on-tuned",
    "warning",
    _("The ranking rests on thresholds tuned on the test"),
    _("{metric:metric} flatters each run, and not all alike. Rank on a measure that needs no threshold."),
)
PAIRED_BY_POSITION = Kind(
    "paired-by-position",
    "warning",
    _("The cases have no ids"),
    _("The runs have the same labels in the same order, so they were taken to be about the same cases."),
).or_with(
    "graded",
    sentence=_(
        "The runs have equally many answers, which were taken to be to the same questions in the "
        "same order. Nothing in the data confirms that."
    ),
)
RUNS_APART = Kind(
    "runs-apart",
    "warning",
    _("Not every run could be ranked"),
    _("The ranking leaves out {apart:count} of {total:count} runs. One of those may be better."),
)
RUN_NOT_FINISHED = Kind(
    "run-not-finished",
    "warning",
    _("The run did not finish"),
    _("Run {run} failed or was stopped, so its predictions may not be those of the finished model."),
).or_with(
    "runs",
    title=_("Some runs did not finish"),
    sentence=_("Runs that failed, were stopped or are still going, and so are not ranked: {runs:count}."),
)
