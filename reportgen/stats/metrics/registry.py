"""The registry of metrics, which settings, the evaluation and the documents all look keys up in."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from types import MappingProxyType
from typing import TypeVar

from reportgen.errors import ReportgenError, quoted
from reportgen.resources import translatable as _
from reportgen.stats.metrics.classification_metrics import CLASSIFICATION_METRICS
from reportgen.stats.metrics.metric_kinds import ANY_NUMBER, NOT_NEGATIVE, Metric
from reportgen.stats.metrics.regression_metrics import REGRESSION_METRICS

AVERAGES = ("macro", "weighted", "micro")
CLINICAL_NAMES = MappingProxyType({"sensitivity": "recall", "ppv": "precision"})
"""Other names that settings may use for two metrics."""
# metrics.csv lists further figures of a metric under its key with one of these endings.
_DERIVED = ("_gap", "_ratio", "_projected", "_elsewhere", "_equal_workload", "_from_best")
_NOT_METRICS = ("labelled", "psi_mix", "psi_predicted")

_Kind = TypeVar("_Kind", bound=Metric)
_Value = TypeVar("_Value")


class Registry:
    """An ordered set of metrics that never changes. The order is that of the CSV and of the tables."""

    def __init__(self, metrics: Iterable[Metric] = ()) -> None:
        """Take the metrics unchecked. If two share a key, the later one is kept."""
        self._by_key = {metric.key: metric for metric in metrics}

    def __iter__(self) -> Iterator[Metric]:
        """Yield the definitions in order, without the averages that are derived from them."""
        return iter(self._by_key.values())

    def __contains__(self, key: str) -> bool:
        base, _, average = key.rpartition("_")
        return key in self._by_key or (average in AVERAGES and self[base].averaged)

    def __getitem__(self, key: str) -> Metric:
        """Return the metric with this key, which may be an average such as `recall_macro`.

        A report from a later release may hold a key that is unknown here. Such a metric is described as a
        plain number that has no direction and goes by its key.
        """
        if key in self._by_key:
            return self._by_key[key]
        base, _, average = key.rpartition("_")
        if average in AVERAGES and base in self._by_key:
            return replace(self._by_key[base], key=key, average=average, averaged=False, plain_name="")
        return Metric(key, key, "", better=None, range=ANY_NUMBER, unit="number")

    def extended(self, more: Iterable[Metric]) -> "Registry":
        """Return a registry with these metrics added at the end. A faulty definition is refused."""
        registry = self
        for metric in more:
            if problem := next(registry.problems(metric), None):
                raise ReportgenError(f"The metric {quoted(metric.key)}: {problem}")
            registry = Registry([*registry, metric])
        return registry

    def for_task(self, task: str) -> "Registry":
        return Registry(metric for metric in self if task in metric.tasks)

    def of_kind(self, kind: type[_Kind]) -> list[_Kind]:
        return [metric for metric in self if isinstance(metric, kind)]

    def averaged(self, kind: type[_Kind]) -> list[_Kind]:
        """Return the metrics of this kind that are averaged over classes or labels."""
        return [metric for metric in self.of_kind(kind) if metric.averaged]

    def as_kind(self, key: str, kind: type[_Kind]) -> _Kind:
        """Return a metric that the caller knows to be of this kind, so that its formula can be called."""
        metric = self[key]
        assert isinstance(metric, kind)
        return metric

    @property
    def own(self) -> list[Metric]:
        """The metrics that are not shipped with reportgen."""
        return [metric for metric in self if SHIPPED[metric.key] is not metric]

    @property
    def all_keys(self) -> list[str]:
        """The key of every definition, and then those of the averages."""
        averages = (f"{metric.key}_{name}" for metric in self if metric.averaged for name in AVERAGES)
        return [*self._by_key, *averages]

    @property
    def gateable_keys(self) -> list[str]:
        return [key for key in self.all_keys if self[key].has_interval]

    def position(self, key: str) -> int:
        """Return a sort key for tables. An average stands with its metric, and an unknown key last."""
        base_key = self[key].base_key
        return [*self._by_key, base_key].index(base_key)

    def in_order(self, figures: Mapping[str, _Value]) -> dict[str, _Value]:
        """Return the figures in the registry's order, followed by the averages in the order given."""
        return {**{key: figures[key] for key in self._by_key if key in figures}, **figures}

    def problems(self, metric: Metric) -> Iterator[str]:
        """Yield each reason why this metric cannot be added."""
        if not re.fullmatch(r"[^\W\d]\w{0,59}", metric.key):
            yield "a key is made of up to 60 letters, digits and underscores, as in f1 or cost_per_case."
        key, taken = metric.key.lower(), {each.lower() for each in (*self.all_keys, *CLINICAL_NAMES)}
        if key in taken or key in _NOT_METRICS:
            yield "another metric has this key. Choose a new one."
        for ending in _DERIVED:
            if key + ending in taken or (key.endswith(ending) and key.removesuffix(ending) in taken):
                yield f"metrics.csv adds {ending} to keys, so it would clash with another. Choose a new key."
        if metric.key.rpartition("_")[2] in AVERAGES:
            yield "this ending is kept for averages over classes. Choose another key."
        yield from metric.problems()


_PSI = Metric(
    "psi",
    _("Population stability index (PSI)"),
    _("How far the spread of the model's answers differs from that in another data set. 0 is no shift."),
    "Σ (a − b) ln(a / b)",
    plain_name=_("Shift in the model's answers (PSI)"),
    better="lower",
    range=NOT_NEGATIVE,
    unit="number",
    # It compares two data sets, so no task measures it on one.
    tasks=(),
    needs_label=False,
)
SHIPPED = Registry().extended([*CLASSIFICATION_METRICS, *REGRESSION_METRICS, _PSI])
"""The metrics that come with reportgen. A run with metrics of its own uses `SHIPPED.extended(...)`."""
