"""The metrics that follow from `data.grades`, and the keys by which gates name them."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Final

from reportgen.resources import translatable as _
from reportgen.settings.model import Settings
from reportgen.settings.own_metrics import MetricSettings
from reportgen.stats.metrics.metric_kinds import Metric
from reportgen.stats.metrics.own_kinds import MeanGrade
from reportgen.stats.metrics.registry import SHIPPED, Registry

GRADED: Final = "graded"
PASS_OR_FAIL = {"unit": "share", "better": "higher"}
"""What reading a column of pass and fail adds to its entry in `metrics`, unless the user has set it."""
MEANINGS = {
    "share": _("The average grade over all answers. For a check, it is the share that is marked yes."),
    "amount": _("The average grade over all answers."),
    "judged": _("The share of answers that the judge marked yes, before any correction."),
    "corrected": _(
        "The share of answers that a person would mark yes. It is worked out from the judge's grades, and "
        "corrected by the answers that a person checked."
    ),
}
JUDGES_OWN = _("{metric} (judge only)")
_LONGEST_KEY = 46


def grade_key(column: str) -> str:
    """Return the key of a grade's metric. It is the column's name, unless that cannot be a key."""
    key = re.sub(r"\W+", "_", column).strip("_")[:_LONGEST_KEY]
    key = f"grade_{key}" if not key or key[0].isdigit() else key
    return f"{key}_grade" if next(SHIPPED.problems(Metric(key, "", "")), None) else key


def judged_key(key: str) -> str:
    return f"{key}_judged"


def registry_of(settings: Settings) -> Registry:
    """Return the shipped metrics, followed by the grades and by the metrics that the settings define."""
    grades = [*_grades(settings)]
    described = {each.key for each in grades}
    own = (
        each.as_metric(key)
        for key, each in settings.metrics.items()
        if each.is_defined or key not in described
    )
    return SHIPPED.extended([*grades, *own])


def _grades(settings: Settings) -> Iterator[MeanGrade]:
    checked = set(map(grade_key, settings.data.checked_by))
    for column in settings.data.grades:
        key = grade_key(column)
        asked = settings.metrics.get(key, MetricSettings())
        plain = asked.as_metric(column)
        scale = {name: getattr(plain, name) for name in ("better", "range", "unit")}
        grade = MeanGrade(key, plain.label, asked.meaning or MEANINGS[plain.unit], grade=key, **scale)
        if key not in checked:
            yield grade
            continue
        yield replace(grade, meaning=asked.meaning or MEANINGS["corrected"], is_corrected=True)
        label = JUDGES_OWN.format(metric=grade.label)
        yield replace(grade, key=judged_key(key), label=label, meaning=MEANINGS["judged"])
