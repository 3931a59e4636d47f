"""Trying a metric's Python function at candidate thresholds, with a bounded number of calls."""

import numpy as np

from reportgen.evaluation.classification.binary_rows import BinaryRows
from reportgen.evaluation.function_figures import FunctionCall, function_estimate
from reportgen.stats.arrays import Flags, Floats
from reportgen.stats.metrics.own_kinds import OfFunction

_MOST_CANDIDATES = 250
_MOST_INTERVALS = 8
_WIDENING = 1.1


def thinned(candidates: Floats) -> Floats:
    """Return few enough of the sorted candidates to call a function at each, evenly spread by rank."""
    kept = np.linspace(0, len(candidates) - 1, min(len(candidates), _MOST_CANDIDATES))
    return candidates[kept.round().astype(np.intp)]


def values_at(metric: OfFunction, rows: BinaryRows, candidates: Floats) -> Floats:
    return np.array([_call(metric, rows, float(threshold)).value for threshold in candidates])


class FunctionFloor:
    """A floor that the lower end of a function's interval must meet.

    Resampling at every candidate is too slow. So the floor is checked at the winner, and the distance from
    the value to the lower end there says which of the others may still hold.
    """

    def __init__(self, metric: OfFunction, floor: float, rows: BinaryRows, candidates: Floats) -> None:
        self._metric, self._floor, self._rows = metric, floor, rows
        self._values, self._margin, self._tries = values_at(metric, rows, candidates), 0.0, 0

    def may_hold(self) -> Flags:
        return (self._values - self._margin >= self._floor) & (self._tries < _MOST_INTERVALS)

    def holds_at(self, threshold: float) -> bool:
        found = function_estimate([_call(self._metric, self._rows, threshold)])
        self._tries += 1
        if found.value is None or found.low is None:
            return False
        if found.low < self._floor:
            self._margin = max(found.value - found.low, self._margin * _WIDENING)
        return found.low >= self._floor


def _call(metric: OfFunction, rows: BinaryRows, threshold: float) -> FunctionCall:
    return FunctionCall(
        metric, rows.label.astype(np.int64), rows.flags(threshold).astype(np.int64), rows.sample
    )
