"""What a signer should know of a multilabel model's figures."""

from collections.abc import Callable, Iterator

from reportgen.evaluation.binary.findings import about_champion, about_threshold
from reportgen.evaluation.task import FEW_CASES
from reportgen.findings import about_labels, about_model
from reportgen.findings.kind import Kind
from reportgen.report.figures import Estimate, Figures
from reportgen.report.model import Finding, Report


def multilabel_findings(report: Report, *, champion_tuned_on_test: bool) -> Iterator[Finding]:
    labels = {name: results.figures(report.operating) for name, results in report.candidate.classes.items()}

    def of_labels(kind: Kind, holds: Callable[[Figures], bool]) -> Iterator[Finding]:
        """The example is the one with the most cases."""
        if found := [name for name, figures in labels.items() if holds(figures)]:
            example = max(found, key=lambda name: _cases(labels[name]))
            yield kind(count=len(found), labels=len(labels), example=example)

    yield from of_labels(about_labels.SCORES_INVERTED, _is_inverted)
    pooled = report.candidate.overall["roc_auc_micro"].value
    if pooled is not None and pooled <= 0.5 and not any(map(_has_skill, labels.values())):
        yield about_model.NO_SKILL()
    if report.candidate.figures(report.operating).get("f1_micro", Estimate()).value == 1:
        yield about_model.SUSPICIOUSLY_PERFECT()
    if not report.thresholds and "tp" not in report.candidate.overall:
        yield about_model.NO_THRESHOLD()
    for threshold in report.thresholds:
        yield from about_threshold(threshold, list(report.candidate.classes.values()))
        if report.comparison and report.data.champion_scale is not None:
            is_set = report.comparison.champion.at[threshold.name]["exact_match"].value is not None
            yield from about_champion(threshold, report, is_set=is_set, tuned_on_test=champion_tuned_on_test)
    yield from of_labels(
        about_labels.NEVER_FOUND, lambda figures: figures.get("recall", Estimate()).value == 0
    )
    yield from of_labels(about_labels.UNTESTED, lambda figures: _cases(figures) == 0)
    yield from of_labels(about_labels.RARE, lambda figures: 0 < _cases(figures) < FEW_CASES)


def _cases(figures: Figures) -> float:
    return figures["positives"].value or 0.0


def _is_inverted(figures: Figures) -> bool:
    """Among hundreds of labels, a rare or useless one falls below 0.5 by luck."""
    auc = figures["roc_auc"]
    return _cases(figures) >= FEW_CASES and (auc.high or 1.0) < 0.5 and (auc.value or 0.0) <= 0.4


def _has_skill(figures: Figures) -> bool:
    return (figures["roc_auc"].low or 0.0) > 0.5
