"""Searching all slices for groups whose errors are clearly higher than the rest's."""

from collections.abc import Iterator, Mapping, Sequence
from math import erfc, sqrt
from typing import Any, NamedTuple

import numpy as np

from reportgen.evaluation.errors import Errors, is_much_higher, mix_of_groups
from reportgen.evaluation.gaps import as_intervals
from reportgen.evaluation.task import FEW_CASES, Task
from reportgen.findings import about_groups, about_model
from reportgen.predictions import Predictions
from reportgen.report.figures import Figures, Results
from reportgen.report.model import Finding, Slice
from reportgen.stats.arrays import Floats
from reportgen.stats.catalogue import split_key
from reportgen.stats.intervals import Z
from reportgen.stats.significance import cases_behind, holm, rao_scott_lower

_FINDINGS_KEPT = 10
# Readers know these two errors by their opposites.
_OPPOSITES = {"fnr": ("recall", "recall_micro"), "error_rate": ("accuracy",)}


class _Test(NamedTuple):
    slice: str
    group: str
    metric: str
    value: float
    rest: float
    p_value: float

    def as_said(self, figures: Figures) -> "_Test":
        known = [key for key in _OPPOSITES.get(self.metric, ()) if key in figures]
        return self._replace(metric=known[0], value=1 - self.value, rest=1 - self.rest) if known else self


def mark_weak_groups(
    slices: Sequence[Slice], errors: Mapping[str, Errors], test: Predictions, whole: Results, task: Task[Any]
) -> tuple[tuple[Slice, ...], list[Finding]]:
    tests = [
        each
        for one in slices
        for key, of_rows in errors.items()
        for each in _tests(one, key, mix_of_groups(of_rows, one, test), whole, task)
    ]
    weak: dict[tuple[str, str], list[_Test]] = {}
    for position in holm([each.p_value for each in tests]):
        weak.setdefault(tests[position][:2], []).append(
            tests[position].as_said(whole.figures(task.operating))
        )

    def marked(one: Slice) -> Slice:
        found = ([each.metric for each in weak.get((one.name, group.name), [])] for group in one.groups)
        groups = (
            group.model_copy(update={"weak": bool(keys), "weak_on": tuple(keys)})
            for group, keys in zip(one.groups, found, strict=True)
        )
        return one.model_copy(update={"groups": tuple(groups)})

    return tuple(map(marked, slices)), [
        about_model.WEAK_GROUP(slice=name, group=group, **about_groups.figures(key, value=value, rest=rest))
        for (name, group, key, value, rest, _), *_ in list(weak.values())[:_FINDINGS_KEPT]
    ]


def _tests(one: Slice, key: str, mix: Floats, whole: Results, task: Task[Any]) -> Iterator[_Test]:
    measured = [group.candidate for group in one.groups] + [whole]
    value, low, high = as_intervals([results.figures(task.operating)[key] for results in measured])
    if len(known := np.flatnonzero(np.isfinite(value + low + high)[:-1])) < 2:
        return
    cases, weight = np.nan_to_num([task.denominator(key, results, task.operating) for results in measured]).T
    reach = np.nan_to_num((high - value) * weight)[:-1]
    all_reach = float(reach @ reach)

    def effective_cases(at: int) -> float:
        return cases_behind(value[at], high[at] if value[at] < 0.5 else low[at])

    for at in known.tolist():
        rest_weight = weight[-1] - weight[at]
        rest = max((value[-1] * weight[-1] - value[at] * weight[at]) / rest_weight, 0.0)
        # What the group's error would be with the same truths as the rest.
        like_for_like = value[at] - mix[at] * weight[-1] / rest_weight
        judged = min(value[at], like_for_like)
        if not is_much_higher(key, judged, rest):
            p_value = 1.0
        elif split_key(key)[0].unit == "share":
            rest_cases = effective_cases(-1) * rest_weight / weight[-1]
            p_value = rao_scott_lower(1 - judged, effective_cases(at), 1 - rest, rest_cases)
        elif cases[at] < FEW_CASES:
            # The mean of a few sizes is far from normal, out where Holm's method looks.
            p_value = 1.0
        else:
            margin = sqrt((value[at] - low[at]) ** 2 + max(all_reach - reach[at] ** 2, 0) / rest_weight**2)
            p_value = erfc(Z * (judged - rest) / margin / sqrt(2)) / 2
        yield _Test(one.name, one.groups[at].name, key, float(value[at]), float(rest), p_value)
