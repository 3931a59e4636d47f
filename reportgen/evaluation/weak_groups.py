"""Searching all slices for groups that are clearly weaker than the rest."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from reportgen.evaluation.task import Task
from reportgen.findings import about_model
from reportgen.report.figures import Contrast, Estimate, Results
from reportgen.report.model import Finding, Slice
from reportgen.stats.significance import cases_behind, holm, rao_scott_lower

# With millions of rows every gap is significant; a smaller one than this is not worth a signer's time.
_SMALLEST_GAP = 0.05
_FINDINGS_KEPT = 10


class _Test(NamedTuple):
    slice: str
    group: str
    against_rest: Contrast
    p_value: float


def mark_weak_groups(
    slices: Sequence[Slice], whole: Results, task: Task[Any]
) -> tuple[tuple[Slice, ...], list[Finding]]:
    tests = [test for one in slices for key in task.searched_rates for test in _tests(one, key, whole, task)]
    weak: dict[tuple[str, str], _Test] = {}
    for position in sorted(holm([test.p_value for test in tests])):
        weak.setdefault(tests[position][:2], tests[position])

    def marked(one: Slice) -> Slice:
        groups = (each.model_copy(update={"weak": (one.name, each.name) in weak}) for each in one.groups)
        return one.model_copy(update={"groups": tuple(groups)})

    return tuple(map(marked, slices)), [
        about_model.WEAK_GROUP(slice=name, group=group, metric=key, value=value or 0.0, rest=rest or 0.0)
        for name, group, (key, value, rest, *_), _ in sorted(weak.values(), key=lambda test: test.p_value)
    ][:_FINDINGS_KEPT]


def _tests(one: Slice, key: str, whole: Results, task: Task[Any]) -> Iterator[_Test]:
    def share_in(results: Results) -> tuple[float, float, float] | None:
        """The rate, the weight behind it, and the effective cases after weights and clusters."""
        found = results.figures(task.operating).get(key)
        if found is None or found.value is None or found.low is None or found.high is None:
            return None
        cases = cases_behind(found.value, found.high if found.value < 0.5 else found.low)
        return found.value, task.denominator(key, results, task.operating)[1], cases

    shares = {group.name: share for group in one.groups if (share := share_in(group.candidate))}
    if (overall := share_in(whole)) is None or len(shares) < 2:
        return
    all_value, all_weight, all_cases = overall
    for name, (value, weight, cases) in shares.items():
        rest = min(max((all_value * all_weight - value * weight) / (all_weight - weight), 0.0), 1.0)
        rest_cases = all_cases * (all_weight - weight) / all_weight
        p_value = rao_scott_lower(value, cases, rest, rest_cases) if rest - value >= _SMALLEST_GAP else 1.0
        yield _Test(one.name, name, Contrast(key, value, rest, Estimate(value - rest)), p_value)
