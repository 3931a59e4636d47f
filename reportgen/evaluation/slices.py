"""Each group of a slice, measured at the thresholds that were resolved on all rows."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

import numpy as np

from reportgen.evaluation.estimates import counts_in
from reportgen.evaluation.models import Model, differences_for, results_for, rows_of
from reportgen.predictions import Grouping, Output, Predictions
from reportgen.report.figures import Results
from reportgen.report.model import Group, Slice
from reportgen.settings.model import Settings
from reportgen.stats.arrays import Floats, Indices
from reportgen.stats.catalogue import split_key
from reportgen.stats.metric import Rate

FEW_CASES = 30


def slice_of(
    name: str,
    test: Predictions,
    candidate: Model,
    champion: Model | None,
    settings: Settings,
    operating: str | None,
) -> Slice:
    grouping, beta = test.slices[name], settings.beta
    members = _members(grouping)

    def per_group(model: Model, output: Output) -> Iterator[Model]:
        for rows in members:
            part = _take(test, output, rows)
            yield Model(rows_of(part, part.candidate, beta), model.cutoffs)

    ours = results_for(per_group(candidate, test.candidate), beta)
    theirs: list[Results] | list[None] = [None] * len(members)
    gaps = theirs
    compared = any(gate.slice == name and gate.max_worsening is not None for gate in settings.gates.values())
    if compared and champion and test.champion:
        theirs = results_for(per_group(champion, test.champion), beta)
        pairs = zip(per_group(candidate, test.candidate), per_group(champion, test.champion), strict=True)
        gaps = differences_for(pairs, beta)

    metric, threshold = _ranked_by(name, settings, operating, ours[0])
    groups = [
        Group(
            name=group,
            missing=position == grouping.missing,
            small=_cases_behind(metric, threshold, ours[position]) < FEW_CASES,
            candidate=ours[position],
            champion=theirs[position],
            difference=gaps[position],
        )
        for position, group in enumerate(grouping.names)
    ]
    asked = settings.slices[name]
    kind: Literal["category", "bins", "period"] = (
        "period" if asked.every else "bins" if asked.bins else "category"
    )
    return _ranked(Slice(name=name, kind=kind, metric=metric, threshold=threshold, groups=tuple(groups)))


def _members(grouping: Grouping) -> list[Indices]:
    # numpy sorts 16-bit numbers by radix, in linear time.
    index = grouping.index.astype(np.min_scalar_type(len(grouping.names)), copy=False)
    order = np.argsort(index, kind="stable")
    return np.split(
        order, np.searchsorted(index, np.arange(1, len(grouping.names), dtype=index.dtype), sorter=order)
    )


def _take(test: Predictions, output: Output, rows: Indices) -> Predictions:
    def of_rows(cost: Floats | float) -> Floats | float:
        return cost[rows] if isinstance(cost, np.ndarray) else cost

    return replace(
        test,
        label=test.label.take(rows),
        candidate=Output(
            score=None if output.score is None else output.score.take(rows, axis=0),
            scale=output.scale,
            predicted=None if output.predicted is None else output.predicted[rows],
        ),
        champion=None,
        sample=test.sample.take(rows),
        costs=(of_rows(test.costs[0]), of_rows(test.costs[1])) if test.costs else None,
    )


def _ranked_by(
    name: str, settings: Settings, operating: str | None, example: Results
) -> tuple[str, str | None]:
    """What the slice's first gate judges; without one, the share of the positives that is caught."""
    for gate in settings.gates.values():
        metric = split_key(gate.metric)[0]
        # A total such as cost would rank the groups by their size.
        if gate.slice == name and gate.class_ is None and metric.better and metric.unit != "money":
            return gate.metric, (gate.threshold or operating) if metric.at_threshold else None
    if example.classes:
        return "accuracy", None
    return ("recall", operating) if "recall" in example.figures(operating) else ("roc_auc", None)


def _cases_behind(key: str, threshold: str | None, results: Results) -> float:
    """The cases in a rate's denominator; for other metrics, those of the rarer class."""
    figures, metric = results.figures(threshold), split_key(key)[0]
    rows = figures["rows"].value or 0.0
    if results.classes:
        return rows
    positives = figures["positives"].value or 0.0
    counts = counts_in(figures)
    if counts is None or not isinstance(metric, Rate):
        return min(positives, rows - positives)
    # Weighted counts are scaled back to the cases that were seen.
    per_positive, per_negative = np.nan_to_num(
        [positives / (counts.tp + counts.fn), (rows - positives) / (counts.fp + counts.tn)]
    )
    seen = counts._replace(
        tp=counts.tp * per_positive,
        fn=counts.fn * per_positive,
        fp=counts.fp * per_negative,
        tn=counts.tn * per_negative,
    )
    return round(float(np.add(*metric.compute(seen))))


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
