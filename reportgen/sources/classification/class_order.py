"""Whose scores a list holds, when its cells do not say."""

from collections.abc import Collection
from dataclasses import replace

from reportgen.errors import ReportgenError, listed
from reportgen.findings import about_data
from reportgen.report.model import Finding
from reportgen.sources.classification.classes import Labels, class_key, distinct_classes
from reportgen.sources.classification.outputs import Answers
from reportgen.sources.classification.truth import class_order
from reportgen.sources.columns.roles import Roles


def with_class_order(
    answers: Answers, labels: Labels, roles: Roles, findings: list[Finding], *, are_places: bool
) -> Answers:
    """`are_places`: the labels are known to count from 0, even if no row shows that class."""
    given, width = class_order(roles), answers.width
    names = given or tuple(map(str, range(width)))
    seen = [*labels.values, *(answers.predicted.values if answers.predicted else ())]
    fits = {*map(class_key, labels.values)} <= {*names} and (
        are_places or not could_count_from_one(seen, width)
    )
    if len(names) != width or not (given or fits):
        raise ReportgenError(
            f"{answers.columns[0].title}: holds {width} scores a row, and the labels are "
            f"{listed(distinct_classes(labels.values))}. List {width} classes in data.classes, in the order "
            "of the scores."
        )
    if not roles.classes:
        order = ", ".join(names if width <= 6 else (*names[:3], "…", names[-1]))
        findings.append(about_data.CLASS_ORDER_ASSUMED(column=answers.columns[0].name, order=order))
    return replace(answers, classes=names)


def could_count_from_one(labels: Collection[str], width: int) -> bool:
    """With three scores, the labels 1 and 2 fit 1 to 3 as well as 0 to 2. With two, 1 is the positive."""
    return width > 2 and "0" not in map(class_key, labels)
