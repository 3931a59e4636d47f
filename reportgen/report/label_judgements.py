"""Readings of a multilabel Report's figures, label by label."""

from reportgen.report.figures import Contrast
from reportgen.report.judgements import figures_at, value_of
from reportgen.report.model import Report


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


def labels_against_champion(report: Report, key: str) -> dict[str, Contrast]:
    """Clear losses first, then by the size of the change, with the labels that are too rare left out."""
    if (comparison := report.comparison) is None:
        return {}
    sides = (report.candidate, comparison.champion, comparison.difference)
    contrasts = {
        name: Contrast.paired(key, *(figures_at(side.classes[name], report.operating) for side in sides))
        for name in labels_to_judge(report)
    }
    ranks = {
        name: (each.reading != "worse", each.difference.value)
        for name, each in contrasts.items()
        if each.difference.value is not None
    }
    return {name: contrasts[name] for name in sorted(ranks, key=ranks.__getitem__)}
