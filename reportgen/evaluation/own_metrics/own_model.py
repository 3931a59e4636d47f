"""A task's model together with its rows, from which columns' means and functions are measured."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reportgen.evaluation.classification.binary_rows import PREDICTED
from reportgen.evaluation.function_figures import FunctionCall
from reportgen.predictions import Output, Predictions
from reportgen.stats.arrays import Floats
from reportgen.stats.bootstrap import MAX_CASES
from reportgen.stats.metrics.own_kinds import OfFunction
from reportgen.stats.sample import Population


@dataclass(frozen=True)
class OwnModel:
    inner: Any
    """The model as its task sees it."""
    name: str
    rows: Predictions
    flags_low: bool
    places: Mapping[str, Sequence[str]]
    """The thresholds at which to measure each metric, by its key. `PREDICTED` stands for none."""
    marks: frozenset[str]
    """The keys of the columns that hold only yes and no in the test rows."""
    _calls: dict[tuple[str, str], FunctionCall | str] = field(default_factory=dict, init=False)

    @property
    def output(self) -> Output:
        return self.rows.outputs[self.name]

    @cached_property
    def population(self) -> Population:
        return Population(np.zeros(len(self.rows.label), np.bool_), self.rows.sample)

    def in_band(self, name: str, bands: Sequence[str]) -> "OwnModel":
        return replace(self, inner=self.inner.in_band(name, bands), places={})

    def call(self, metric: OfFunction, threshold: str) -> FunctionCall | str:
        """Return the function's call, or why there is none as a key of `NOTES`. It keeps its resamples."""
        if (metric.key, threshold) not in self._calls:
            self._calls[metric.key, threshold] = self._call(metric, threshold)
        return self._calls[metric.key, threshold]

    def _call(self, metric: OfFunction, threshold: str) -> FunctionCall | str:
        rows, takes_score = self.rows, metric.takes == "score"
        if metric.compute is None:
            return "no-function"
        if rows.cases > MAX_CASES:
            return "too-many-cases"
        if (output := self._score() if takes_score else self._decisions(threshold)) is None:
            return "no-scores" if takes_score else "no-threshold"
        if rows.task != "multiclass":
            return FunctionCall(metric, _as_numbers(rows.label), _as_numbers(output), rows.sample)
        names = _class_values(rows.classes)
        # scikit-learn takes the columns of scores to be in the sorted order of the classes.
        output = output[:, np.argsort(names[:-1])] if takes_score else names[output.astype(np.intp)]
        return FunctionCall(metric, names[rows.label], output, rows.sample)

    def _score(self) -> Floats | None:
        """Return the scores, turned if need be so that a higher one is more likely positive."""
        score = self.output.score
        if score is None or not self.flags_low:
            return score
        return 1 - score.astype(np.float64) if self.output.scale == "probability" else -score

    def _decisions(self, threshold: str = PREDICTED) -> NDArray[Any] | None:
        if self.rows.task in ("binary", "multilabel"):
            flags: NDArray[Any] | None = self.inner.flags(threshold)
            return flags
        score, predicted = self.output.score, self.output.predicted
        return score.argmax(axis=1) if predicted is None and score is not None else predicted


def _as_numbers(values: NDArray[Any]) -> NDArray[Any]:
    """Return yes and no as 1 and 0, and other numbers in full precision, so that any arithmetic works."""
    return values.astype(np.float64 if values.dtype.kind == "f" else np.int64, copy=False)


def _class_values(classes: Sequence[str]) -> NDArray[Any]:
    """Return the classes as the data has them, and then a value for an answer that is no class."""
    if all(re.fullmatch(r"0|-?[1-9]\d{0,17}", name, re.ASCII) for name in classes):
        return np.array([*map(int, classes), min(0, *map(int, classes)) - 1])
    return np.array([*classes, ""])
