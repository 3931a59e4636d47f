"""Weak segments: proposed on one half of the cases, and measured and judged on the other."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from reportgen.evaluation import segment_search
from reportgen.evaluation.errors import Errors, is_much_higher
from reportgen.evaluation.task import Task
from reportgen.findings import about_groups
from reportgen.predictions import CANDIDATE, Grouping, Inputs
from reportgen.report.figures import Contrast, Figures
from reportgen.report.model import Finding, Segment
from reportgen.settings.model import threshold_name
from reportgen.stats import unpaired
from reportgen.stats.arrays import Flags
from reportgen.stats.catalogue import split_key
from reportgen.stats.many_groups import widened
from reportgen.stats.sample import Sample

_MOST = 3
# Any seed but one that the data could have been drawn with. RandomState's streams never change.
_SEED = 0x5E63E275


def weak_segments(
    task: Task[Any], model: Any, errors: Mapping[str, Errors], inputs: Inputs
) -> Iterator[Segment]:
    """A case counts in the first segment that it fits."""
    test, columns = inputs.test, inputs.test.explored
    if not columns or not errors:
        return
    whole = test.sample if inputs.same_case is None else replace(test.sample, cluster=inputs.same_case)
    (searched, first_half), (unseen, second_half) = _halves(whole, len(test.label))
    search = segment_search.proposals(columns, list(errors.values()), first_half, searched)
    proposed, left = list(islice(search, _MOST)), np.ones_like(unseen)
    test = replace(test, sample=second_half)
    for segment in proposed:
        inside = left & segment_search.rows_in(segment, columns)
        sides = [np.flatnonzero(unseen & left & side) for side in (inside, ~inside)]
        if not all(map(len, sides)):
            continue
        results = task.measure(task.within(model, test.take(rows, [CANDIDATE])) for rows in sides)
        ours, rest = (each.figures(task.operating) for each in results)
        sureness = {}
        for key, of_rows in errors.items():
            mix = of_rows.mix_by_group(np.where(left, inside, 2), 3, whole)
            sureness[key] = _sureness(key, ours, rest, max(mix[1] - mix[0], 0), len(proposed) * len(errors))
        if weak_on := sorted((key for key in errors if sureness[key] > 1), key=lambda key: -sureness[key]):
            yield Segment(
                conditions=tuple(_condition(span, columns[span.column]) for span in segment),
                cases=whole.cases(inside),
                share=float(np.average(inside, weights=whole.mass)),
                threshold=task.operating,
                weak_on=tuple(weak_on),
                figures={key: ours[key] for key in ("rows", *errors)},
                elsewhere={key: rest[key] for key in ("rows", *errors)},
            )
            left &= ~inside


def segment_finding(segment: Segment) -> Finding:
    found = Contrast.unpaired(segment.weak_on[0], segment.figures, segment.elsewhere)
    figures = about_groups.figures(found.metric, value=found.ours or 0.0, rest=found.theirs or 0.0)
    return about_groups.WEAK_SEGMENT(segment=segment.name, share=segment.share, **figures)


def _halves(sample: Sample, rows: int) -> list[tuple[Flags, Sample]]:
    """Each half's rows, and what they stand for. A cluster stays whole, and a row of many cases is shared."""
    random = np.random.RandomState(_SEED)
    if sample.cluster is None and sample.count is not None:
        first = random.binomial(sample.count.astype(np.int64), 0.5).astype(np.float64)
        return [(count > 0, replace(sample, count=count)) for count in (first, sample.count - first)]
    unit = np.arange(rows) if sample.cluster is None else sample.cluster
    is_first = (random.random_sample(int(unit.max()) + 1) < 0.5)[unit]
    return [(is_first, sample), (~is_first, sample)]


def _sureness(key: str, ours: Figures, rest: Figures, mix: float, tests: int) -> float:
    """Above 1 if the error is clearly and much higher than elsewhere, beyond what the truths explain."""
    inside, outside = (widened(side[key].numbers, split_key(key)[0], tests) for side in (ours, rest))
    gap, least, _ = unpaired.difference(inside, outside)
    return (
        float((gap - mix) / (gap - least)) if is_much_higher(key, inside.value - mix, outside.value) else 0.0
    )


def _condition(span: segment_search.Span, grouping: Grouping) -> str:
    """In signs, which read the same in every language."""
    (column, first, last), edges = span, [threshold_name(edge) for edge in grouping.edges]
    if not edges or first > len(edges):
        return f"{column} = {grouping.names[first]}"
    if last == len(edges):
        return f"{column} ≥ {edges[first - 1]}" if first else f"{column} ≠ {grouping.names[-1]}"
    return f"{edges[first - 1]} ≤ {column} < {edges[last]}" if first else f"{column} < {edges[last]}"
