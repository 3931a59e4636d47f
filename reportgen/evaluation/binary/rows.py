"""One model's answers to one yes-or-no question, on all rows or on a group or class of them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from reportgen.predictions import Predictions
from reportgen.settings.inputs import Scale
from reportgen.stats.arrays import Flags, Floats
from reportgen.stats.cells import Cells, cross
from reportgen.stats.lazy import lazy
from reportgen.stats.means import Population
from reportgen.stats.ranking import Ranking
from reportgen.stats.sample import Sample, times

PREDICTED = ""
"""Stands where a threshold's name would, for the labels that the model itself predicted."""

Cutoffs = Mapping[str, float | None]
"""Threshold values by name. None: the threshold could not be set."""


@dataclass(frozen=True)
class BinaryRows:
    label: Flags
    score: Floats | None
    scale: Scale | None
    predicted: Flags | None
    sample: Sample
    costs: tuple[Floats | float, Floats | float] | None = None
    on_grid: bool = False

    @classmethod
    def of(cls, predictions: Predictions, model: str) -> "BinaryRows":
        output = predictions.outputs[model]
        return cls(
            predictions.label.astype(np.bool_, copy=False),
            output.score,
            output.scale,
            None if output.predicted is None else output.predicted.astype(np.bool_, copy=False),
            predictions.sample,
            predictions.costs,
            predictions.on_grid,
        )

    @lazy
    def ranking(self) -> Ranking:
        assert self.score is not None
        return Ranking(self.label, self.score, self.sample)

    @lazy
    def by_label(self) -> Cells:
        """The negatives and the positives."""
        return cross(self.label, [], self.sample)

    @lazy
    def population(self) -> Population:
        return Population.of(self.label, self.sample)

    def stored(self, thresholds: Floats | list[float] | float) -> Floats:
        """Thresholds in the scores' own precision, so that a float32 0.7 meets 0.7."""
        assert self.score is not None
        return np.asarray(thresholds, dtype=np.float64).astype(self.score.dtype)

    def flags(self, threshold: float | None) -> Flags:
        """The decisions at a threshold; with none, the predicted labels."""
        if threshold is None or self.score is None:
            assert self.predicted is not None
            return self.predicted
        return self.score >= self.stored(threshold)

    def probability(self, score: Floats) -> Floats:
        """What these scores say as probabilities; NaN on a raw scale."""
        score = score.astype(np.float64, copy=False)
        if self.scale == "logit":
            return np.asarray(1 / (1 + np.exp(-score)))
        return score if self.scale == "probability" else np.full_like(score, np.nan)

    def probability_of_truth(self, rows: slice) -> Floats:
        assert self.score is not None
        if self.scale == "logit":
            return self.probability(np.where(self.label[rows], self.score[rows], -self.score[rows]))
        gap: Floats = np.subtract(self.score[rows], ~self.label[rows], dtype=np.float64)
        np.abs(gap, out=gap)
        return gap

    def odds(self, thresholds: Floats | float | None) -> Floats:
        """How many false alarms' worth a catch is, to someone who chose the threshold."""
        probability = self.probability(np.asarray(np.nan if thresholds is None else thresholds))
        return np.where((probability >= 0) & (probability < 1), probability / (1 - probability), np.nan)

    def cost_if_wrong(self, rows: slice) -> Floats:
        assert self.costs is not None
        false_alarm, miss = (cost[rows] if isinstance(cost, np.ndarray) else cost for cost in self.costs)
        return np.where(self.label[rows], miss, false_alarm).astype(np.float64, copy=False)

    @lazy
    def cost_by_label(self) -> Floats:
        """The cost of flagging every negative, and of missing every positive."""
        return self._cost_moment(1)

    @lazy
    def unseen_cost(self) -> float:
        """What one more error of the dearer kind would add, each case counting in proportion to its cost."""
        typical = np.nan_to_num(self._cost_moment(2) / self.cost_by_label)
        return float(np.max(typical * self.by_label.class_unit))

    def _cost_moment(self, power: int) -> Floats:
        assert self.costs is not None
        return np.array(
            [
                times(cost**power, self.sample.mass)[self.label == is_positive].sum()
                if isinstance(cost, np.ndarray)
                else cost**power * total
                for is_positive, cost, total in zip(
                    (False, True), self.costs, self.by_label.total, strict=True
                )
            ]
        )


class BinaryModel(NamedTuple):
    rows: BinaryRows
    cutoffs: Cutoffs
    name: str = ""

    def flags(self, name: str) -> Flags | None:
        """The decisions under this name, by a threshold or the model's own labels, if there are any."""
        is_decided = self.cutoffs[name] is not None or self.rows.score is None or name == PREDICTED
        return self.rows.flags(self.cutoffs[name]) if is_decided else None


def as_written(score: np.floating) -> float:
    """The shortest number that is this score in its stored precision: 0.7, not 0.699999988."""
    return float(str(score))
