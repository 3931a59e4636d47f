"""Each group of a slice, measured at the thresholds that were resolved on all rows."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from reportgen.evaluation.task import FEW_CASES, Task
from reportgen.predictions import CANDIDATE, CHAMPION, Grouping, Inputs
from reportgen.report.figures import Results
from reportgen.report.model import Group, Slice
from reportgen.settings.model import Settings
from reportgen.stats.arrays import Indices
from reportgen.stats.catalogue import split_key


def slice_of(name: str, task: Task[Any], models: Mapping[str, Any], inputs: Inputs) -> Slice:
    settings, grouping = inputs.settings, inputs.test.slices[name]
    members = members_of(grouping)

    def per_group(model: str) -> Iterator[Any]:
        return (task.within(models[model], inputs.test.take(rows, [model])) for rows in members)

    measured = {"candidate": task.measure(per_group(CANDIDATE))}
    if any(gate.slice == name and gate.max_worsening is not None for gate in settings.gates.values()):
        measured["champion"] = task.measure(per_group(CHAMPION))
        measured["difference"] = task.differences(zip(per_group(CANDIDATE), per_group(CHAMPION), strict=True))
    metric, threshold = _ranked_by(name, settings, task, measured["candidate"][0])
    groups = tuple(
        Group(
            name=group,
            missing=position == grouping.missing,
            small=task.denominator(metric, measured["candidate"][position], threshold)[0] < FEW_CASES,
            **{field: results[position] for field, results in measured.items()},
        )
        for position, group in enumerate(grouping.names)
    )
    kind = "period" if settings.slices[name].every else "bins" if settings.slices[name].bins else "category"
    return _ranked(Slice(name=name, kind=kind, metric=metric, threshold=threshold, groups=groups))


def members_of(grouping: Grouping) -> list[Indices]:
    # numpy sorts 16-bit numbers by radix, in linear time.
    index = grouping.index.astype(np.min_scalar_type(len(grouping.names)), copy=False)
    order = np.argsort(index, kind="stable")
    return np.split(
        order, np.searchsorted(index, np.arange(1, len(grouping.names), dtype=index.dtype), sorter=order)
    )


def _ranked_by(name: str, settings: Settings, task: Task[Any], example: Results) -> tuple[str, str | None]:
    """What the slice's first gate judges; without one, the task's choice."""
    for gate in settings.gates.values():
        metric = split_key(gate.metric)[0]
        # A total such as cost would rank the groups by their size.
        if gate.slice == name and gate.class_ is None and metric.better and not metric.is_total:
            return gate.metric, (gate.threshold or task.operating) if metric.at_threshold else None
    key = next(key for key in task.group_metrics if key in example.figures(task.operating))
    return key, task.operating if split_key(key)[0].at_threshold else None


def _ranked(found: Slice) -> Slice:
    sign = 1 if split_key(found.metric)[0].better == "higher" else -1
    values = {
        group.name: group.candidate.figures(found.threshold)[found.metric].value for group in found.groups
    }
    merit = {name: sign * value for name, value in values.items() if value is not None}
    update: dict[str, object] = {}
    if found.kind != "period":
        update["groups"] = tuple(sorted(found.groups, key=lambda group: merit.get(group.name, np.inf)))
    if len(merit) > 1:
        ordered = sorted(merit, key=merit.__getitem__)
        update |= {"worst": ordered[0], "best": ordered[-1], "gap": merit[ordered[-1]] - merit[ordered[0]]}
    return found.model_copy(update=update)
