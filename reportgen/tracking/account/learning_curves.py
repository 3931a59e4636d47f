"""Choose the metrics whose history shows how training went, and read each with one request or two."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING

from reportgen.report.model_account import LARGEST_VALUE, LearningCurve, LoggedDataset, Series, SeriesRole
from reportgen.tracking.account.metric_names import MetricName, parsed
from reportgen.tracking.mlflow_internals import metric_history
from reportgen.tracking.provenance import OWN_PREFIX

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Metric, Run

MOST_CURVES, MOST_SERIES = 2, 3
_MOST_POINTS = 200
_FEWEST_STEPS = 3
# With early stopping, autolog logs one of these, and then the best step's values again, as a last step.
_EARLY_STOPPING = ("stopped_iteration", "restored_epoch")


def learning_curves(
    client: "MlflowClient", run: "Run", datasets: Sequence[LoggedDataset]
) -> tuple[LearningCurve, ...]:
    early_stopping = any(key in run.data.metrics for key in _EARLY_STOPPING)
    curves = []
    for names in _worth_showing(run)[:MOST_CURVES]:
        roles = {key: _role(name, [*names.values()], datasets) for key, name in names.items()}
        series = []
        for key in sorted(names, key=lambda key: (roles[key] != "training", key))[:MOST_SERIES]:
            history, is_sampled = metric_history(client, run.info.run_id, key)
            points = _thinned(_points(_without_last_logged(history) if early_stopping else history))
            if sum(value is not None for _step, value in points) >= _FEWEST_STEPS:
                steps, values = zip(*points, strict=True)
                named = {"name": names[key].dataset, "role": roles[key]}
                series.append(Series(**named, steps=steps, values=values, is_sampled=is_sampled))
        metric = next(iter(names.values()))
        curves.append(
            LearningCurve(
                metric=metric.metric,
                better=metric.better,
                series=tuple(series),
                early_stopping=early_stopping,
            )
        )
    return tuple(curve for curve in curves if curve.series)


def _worth_showing(run: "Run") -> list[dict[str, MetricName]]:
    """Group the metrics that have a history by what they measure. Those on several data sets come first."""
    groups = defaultdict[str, dict[str, MetricName]](dict)
    # The run itself tells each metric's last step, so a metric without a history costs no request.
    for last in sorted(run.data.to_proto().metrics, key=lambda last: last.key):
        if last.step >= _FEWEST_STEPS - 1 and not last.key.startswith((OWN_PREFIX, "system/")):
            name = parsed(last.key)
            groups[name.metric.casefold()][last.key] = name

    def order(metric: str) -> tuple[bool, bool, bool]:
        better = MetricName(metric, "").better
        return better is None, len(groups[metric]) < 2, "loss" not in metric

    # A lone metric with no known direction is more often a learning rate or a clock than a result.
    return [groups[each] for each in sorted(groups, key=order) if not all(order(each)[:2])]


def _role(name: MetricName, group: Sequence[MetricName], datasets: Sequence[LoggedDataset]) -> SeriesRole:
    """Tell training from validation. XGBoost calls every set `validation_N`, so only digests tell there."""
    trained_on = {each.digest for each in datasets if each.is_training}
    own = {each.digest for each in datasets if each.name == name.dataset}
    if name.is_training or own & trained_on:
        return "training"
    if not name.dataset:
        # Keras logs `loss` beside `val_loss`.
        is_the_only_other = len(group) > 1 and not any(each.is_training for each in group)
        return "training" if is_the_only_other else "other"
    if re.fullmatch(r"validation_\d+", name.dataset) and not (own and trained_on):
        return "other"
    return "validation" if name.dataset.casefold().startswith(("val", "eval", "dev")) else "other"


def _without_last_logged(history: Sequence["Metric"]) -> list["Metric"]:
    """Leave out autolog's repeat of the best step, which can share its millisecond with the last real step.

    The repeat names a data set, and a file store reads the step of such a value back as 0.
    """

    def order(metric: "Metric") -> tuple[int, bool, int]:
        return metric.timestamp, bool(metric.dataset_name), metric.step

    last = max(map(order, history), default=None)
    return [each for each in history if order(each) != last]


def _points(history: Sequence["Metric"]) -> list[tuple[int, float | None]]:
    """Return the last value that was logged at each step, in the order of the steps."""
    by_step = {each.step: each.value for each in sorted(history, key=lambda each: each.timestamp)}
    return [(step, value if abs(value) < LARGEST_VALUE else None) for step, value in sorted(by_step.items())]


def _thinned(points: list[tuple[int, float | None]]) -> list[tuple[int, float | None]]:
    if len(points) <= _MOST_POINTS:
        return points
    known = {at: value for at, (_step, value) in enumerate(points) if value is not None}
    extremes = {pick(known, key=known.__getitem__, default=0) for pick in (min, max)}
    spaced = {n * (len(points) - 1) // (_MOST_POINTS - 1) for n in range(_MOST_POINTS)}
    return [points[at] for at in sorted(spaced | extremes)]
