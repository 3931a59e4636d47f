"""Searching all slices for groups that are clearly weaker than the rest."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from reportgen.evaluation.estimates import counts_in
from reportgen.findings import about_model
from reportgen.report.figures import Results
from reportgen.report.model import Finding, Slice
from reportgen.stats import catalogue
from reportgen.stats.metric import Rate
from reportgen.stats.significance import cases_behind, fisher_lower, holm

# With millions of rows every gap is significant; a smaller one than this is not worth a signer's time.
_SMALLEST_GAP = 0.05
_FINDINGS_KEPT = 10


class _Share(NamedTuple):
    value: float
    weight: float
    cases: float
    """The effective number, after weights and clusters."""


class _Contrast(NamedTuple):
    slice: str
    group: str
    metric: str
    value: float
    rest: float
    p_value: float


def mark_weak_groups(
    slices: Sequence[Slice], whole: Results, operating: str | None
) -> tuple[tuple[Slice, ...], list[Finding]]:
    """Recall and precision are searched; for multiclass, accuracy."""
    metrics = [catalogue.accuracy] if whole.classes else [catalogue.recall, catalogue.precision]
    contrasts = [
        entry for one in slices for metric in metrics for entry in _contrasts(one, metric, whole, operating)
    ]
    weak: dict[tuple[str, str], _Contrast] = {}
    for position in sorted(holm([entry.p_value for entry in contrasts])):
        weak.setdefault((contrasts[position].slice, contrasts[position].group), contrasts[position])
    marked = tuple(
        one.model_copy(
            update={
                "groups": tuple(
                    group.model_copy(update={"weak": True}) if (one.name, group.name) in weak else group
                    for group in one.groups
                )
            }
        )
        for one in slices
    )
    clearest = sorted(weak.values(), key=lambda entry: entry.p_value)[:_FINDINGS_KEPT]
    return marked, [
        about_model.WEAK_GROUP(slice=e.slice, group=e.group, metric=e.metric, value=e.value, rest=e.rest)
        for e in clearest
    ]


def _contrasts(one: Slice, metric: Rate, whole: Results, operating: str | None) -> Iterator[_Contrast]:
    overall = _share(metric, whole, operating)
    shares = {
        group.name: share for group in one.groups if (share := _share(metric, group.candidate, operating))
    }
    if overall is None or len(shares) < 2:
        return
    for name, (value, weight, cases) in shares.items():
        rest_weight = overall.weight - weight
        rest = float(np.clip((overall.value * overall.weight - value * weight) / rest_weight, 0, 1))
        rest_cases = overall.cases * rest_weight / overall.weight
        p_value = 1.0
        if rest - value >= _SMALLEST_GAP:
            p_value = fisher_lower(
                round(value * cases), round(cases), round(rest * rest_cases), round(rest_cases)
            )
        yield _Contrast(one.name, name, metric.key, value, rest, p_value)


def _share(metric: Rate, results: Results, threshold: str | None) -> _Share | None:
    figures = results.figures(threshold)
    found = figures.get(metric.key)
    counts = counts_in(next(iter(results.classes.values())).overall if results.classes else figures)
    if found is None or found.value is None or found.low is None or found.high is None or counts is None:
        return None
    weight = float(np.add(*metric.compute(counts)))
    return _Share(
        found.value, weight, cases_behind(found.value, found.high if found.value < 0.5 else found.low)
    )
