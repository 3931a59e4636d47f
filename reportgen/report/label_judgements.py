"""Readings of a multilabel Report's figures, label by label."""

from math import erfc, sqrt
from typing import Literal, NamedTuple

from reportgen.report.figures import Contrast, Estimate
from reportgen.report.judgements import figures_at, value_of
from reportgen.report.model import Report
from reportgen.stats.intervals import Z
from reportgen.stats.significance import holm


def weakest_labels(report: Report) -> list[str]:
    """By F1, or else average precision. Those with too few cases follow, and those with none come last."""

    def rank(name: str) -> tuple[bool, bool, float]:
        figures = figures_at(report.candidate.classes[name], report.operating)
        merit = value_of(figures, "f1" if "f1" in figures else "average_precision")
        return not value_of(figures, "positives"), name in rare, merit or 0.0

    rare = set(report.multilabel.rare if report.multilabel else ())
    return sorted(report.candidate.classes, key=rank)


def labels_to_judge(report: Report) -> list[str]:
    """Weakest first, without those that the evaluation found too rare."""
    rare = set(report.multilabel.rare if report.multilabel else ())
    return [name for name in weakest_labels(report) if name not in rare]


def thresholds_by_label(report: Report) -> dict[str, float]:
    """The operating threshold of each label that has one."""
    labels = report.candidate.classes.items()
    values = {name: value_of(figures_at(each, report.operating), "threshold") for name, each in labels}
    return {name: value for name, value in values.items() if value is not None}


class LabelChange(NamedTuple):
    label: str
    contrast: Contrast
    reading: Literal["better", "worse", "unclear"]
    """After Holm's correction, as among many labels some differ by luck."""


def labels_against_champion(report: Report, key: str) -> list[LabelChange]:
    """Clear losses first, then by the size of the change, with the labels that are too rare left out."""
    if (comparison := report.comparison) is None:
        return []
    sides = (report.candidate, comparison.champion, comparison.difference)
    every = (
        (name, Contrast.paired(key, *(figures_at(side.classes[name], report.operating) for side in sides)))
        for name in labels_to_judge(report)
    )
    measured = [(name, each) for name, each in every if each.difference.value is not None]
    clear = set(holm([_p_value(each.difference) for _, each in measured]))
    changes = [
        LabelChange(name, each, each.reading if at in clear else "unclear")
        for at, (name, each) in enumerate(measured)
    ]
    return sorted(changes, key=lambda one: (one.reading != "worse", one.contrast.difference.value))


def _p_value(difference: Estimate) -> float:
    """Two-sided, from the interval's end that faces zero."""
    value, low, high = map(float, difference.numbers)
    reach = value - low if value > 0 else high - value
    return erfc(Z * abs(value) / reach / sqrt(2)) if reach > 0 else 1.0
