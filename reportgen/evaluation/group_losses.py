"""Searching all slices for groups in which the candidate errs more than the champion."""

from collections.abc import Iterator, Mapping, Sequence
from math import erfc, sqrt
from typing import Any

import numpy as np

from reportgen.evaluation.errors import Errors
from reportgen.evaluation.slices import with_champion
from reportgen.evaluation.task import Task
from reportgen.findings import about_groups, about_model
from reportgen.predictions import CHAMPION, Predictions
from reportgen.report.figures import Contrast
from reportgen.report.model import Finding, Group, Slice
from reportgen.stats.arrays import Floats
from reportgen.stats.sample import times
from reportgen.stats.significance import holm

_FINDINGS_KEPT = 10


def mark_losses(
    slices: Sequence[Slice],
    errors: Mapping[str, Errors],
    test: Predictions,
    task: Task[Any],
    models: Mapping[str, Any],
) -> tuple[tuple[Slice, ...], list[Finding]]:
    """The search is cheap, and measuring both models in every group is not: it is done where one loses."""
    if not slices or CHAMPION not in models:
        return tuple(slices), []
    theirs = task.errors(models[CHAMPION])
    tests = [
        (name, group, key, erfc(z / sqrt(2)))
        for key in errors
        if key in theirs
        for name, scores in _scores(errors[key], theirs[key], test)
        for group, z in zip(test.slices[name].names, scores.tolist(), strict=True)
    ]
    lost = [tests[position][:3] for position in holm([each[3] for each in tests])]
    measured = {
        one.name: with_champion(one, task, models, test) if one.name in {name for name, *_ in lost} else one
        for one in slices
    }
    groups = {(one.name, group.name): group for one in measured.values() for group in one.groups}
    findings = []
    for name, group_name, key in lost:
        group = groups[name, group_name]
        if (loss := _contrast(group, key, task.operating)).reading == "worse":
            groups[name, group_name] = group.model_copy(update={"loses_on": (*group.loses_on, key)})
            figures = about_groups.figures(key, value=loss.ours or 0.0, champion=loss.theirs or 0.0)
            findings.append(about_model.WORSE_THAN_CHAMPION(slice=name, group=group_name, **figures))
    return tuple(
        one.model_copy(update={"groups": tuple(groups[one.name, group.name] for group in one.groups)})
        for one in measured.values()
    ), findings[:_FINDINGS_KEPT]


def _scores(ours: Errors, theirs: Errors, test: Predictions) -> Iterator[tuple[str, Floats]]:
    """McNemar's statistic for each group of each slice, summed by cluster as Obuchowski (1998) has it.

    A loss over all rows is no group's own, so a group must lose more than that.
    """
    differ = ours.size != theirs.size
    rows = np.flatnonzero(differ if ours.among is None else differ & ours.among)
    sample, change = test.sample.take(rows), np.subtract(ours.size[rows], theirs.size[rows], dtype=np.float64)
    added = times(change, sample.mass)
    for name, grouping in test.slices.items():
        index, groups = grouping.index[rows], len(grouping.names)
        loss = np.bincount(index, added, groups)
        variance = np.bincount(index, times(change**2, sample.square), groups)
        if sample.cluster is not None:
            cells, cell = np.unique(sample.cluster.astype(np.intp) * groups + index, return_inverse=True)
            variance = np.maximum(
                variance, np.bincount(cells % groups, np.bincount(cell, added) ** 2, groups)
            )
        if added.sum() > 0:
            weight = np.bincount(grouping.index, ours.mass(test.sample), groups)
            loss = loss - added.sum() * weight / weight.sum()
        yield name, np.where(variance > 0, loss / np.sqrt(variance), 0.0)


def _contrast(group: Group, key: str, threshold: str | None) -> Contrast:
    sides = (group.candidate, group.champion, group.difference)
    return Contrast.paired(key, *(each.figures(threshold) if each else {} for each in sides))
