"""Rows that were left out for want of the model's answer, put back as its errors."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from reportgen.evaluation.task import Task
from reportgen.predictions import CANDIDATE, Grouping, Output, Predictions
from reportgen.stats.sample import Sample


def with_unscored(
    test: Predictions, unscored: Predictions, task: Task[Any], models: Mapping[str, Any]
) -> Predictions:
    """The candidate gets every one of them wrong, and any other model gets them right."""
    sizes = len(test.label), len(unscored.label)

    def joined(first: Any, second: Any) -> Any:
        if not isinstance(first, np.ndarray):
            return first
        return np.concatenate([first, np.broadcast_to(second, (sizes[1], *first.shape[1:]))])

    outputs = {
        name: Output(
            *map(joined, output, task.made_up_output(models[name], unscored, is_right=name != CANDIDATE))
        )
        for name, output in test.outputs.items()
    }
    ours, theirs = test.sample, unscored.sample
    sample = Sample(
        joined(ours.count, theirs.count),
        joined(ours.weight, theirs.weight),
        joined(ours.weight_square, theirs.weight_square),
        None if ours.cluster is None else joined(ours.cluster, ours.cluster.max() + 1 + np.arange(sizes[1])),
        joined(ours.weight_cube, theirs.weight_cube),
    )
    costs: Any = test.costs and unscored.costs and tuple(map(joined, test.costs, unscored.costs))
    slices = {name: _joined_groups(grouping, unscored.slices[name]) for name, grouping in test.slices.items()}
    test = replace(test, label=joined(test.label, unscored.label), made_up=np.repeat([False, True], sizes))
    return replace(test, outputs=outputs, sample=sample, costs=costs, slices=slices, summaries={})


def _joined_groups(first: Grouping, second: Grouping) -> Grouping:
    positions = {name: at for at, name in enumerate(dict.fromkeys([*first.names, *second.names]))}
    renumbered = np.array([positions[name] for name in second.names])[second.index]
    return Grouping(tuple(positions), np.concatenate([first.index, renumbered]))
