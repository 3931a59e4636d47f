"""Readings of a Report's figures. They are not stored, so reports of every format have them."""

from typing import Literal

from reportgen.report.figures import Estimate, Figures, Results
from reportgen.report.model import Group, Report, Slice, Threshold
from reportgen.stats.catalogue import split_key


def figures_at(results: Results, threshold: str | None) -> Figures:
    """The overall figures, with those at the threshold if the model has any there."""
    return results.figures(threshold if threshold in results.at else None)


def value_of(figures: Figures, key: str) -> float | None:
    return figures[key].value if key in figures else None


def group_estimate(group: Group, slice_: Slice) -> Estimate:
    return figures_at(group.candidate, slice_.threshold).get(slice_.metric, Estimate())


def weakest_classes(report: Report) -> list[str]:
    """By recall; classes with no cases last."""
    recalls = {name: value_of(each.overall, "recall") for name, each in report.candidate.classes.items()}
    return sorted(recalls, key=lambda name: (recalls[name] is None, recalls[name] or 0))


def weakest_groups(slice_: Slice, most: int) -> list[Group]:
    """In the slice's own order. Tiny groups at 0% must not crowd out those that are shown to be weak."""
    sign = -1 if split_key(slice_.metric)[0].better == "lower" else 1

    def rank(position: int) -> tuple[bool, bool, bool, float]:
        group = slice_.groups[position]
        value = group_estimate(group, slice_).value
        return not group.weak, group.name != slice_.worst, value is None, sign * (value or 0)

    return [slice_.groups[n] for n in sorted(sorted(range(len(slice_.groups)), key=rank)[:most])]


def capacity_use(report: Report, threshold: Threshold) -> Literal["spare", "full", "about", "over"] | None:
    """`full`: not one more case fits. `about`: over the capacity, but by no more than chance explains."""
    if threshold.capacity_left is None or report.capacity is None:
        return None
    figures = figures_at(report.candidate, threshold.name)
    if threshold.capacity_left < 0:
        return "about" if (figures["flag_rate"].low or 0) <= report.capacity else "over"
    mass = sum(value_of(figures, key) or 0 for key in ("tp", "fp", "fn", "tn"))
    return "full" if threshold.capacity_left < mass / (value_of(figures, "rows") or 1) else "spare"
