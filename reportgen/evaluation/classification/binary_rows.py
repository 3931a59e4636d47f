"""One model's answers to one yes-or-no question, on all rows or on a group or class of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np
from scipy.special import expit

from reportgen.predictions import Predictions
from reportgen.settings.data_sections import Scale
from reportgen.stats.arrays import Flags, Floats
from reportgen.stats.confusion_tables import Cells, cross
from reportgen.stats.means import Amounts
from reportgen.stats.metrics.metric_kinds import Truth
from reportgen.stats.ranking import Ranking
from reportgen.stats.sample import Population, Sample, times
from reportgen.stats.score_grid import Grid, Place

PREDICTED = ""
"""The name that stands in place of a threshold's for the labels that the model itself predicted."""

Score = TypeVar("Score", float, float | None, Floats)
Cutoffs = Mapping[str, float | None]
"""The value of each threshold by its name. A threshold that could not be set is None."""


@dataclass(frozen=True)
class BinaryRows:
    label: Flags
    score: Floats | None
    """A higher score means more likely positive. Every threshold in this class is on this scale."""
    scale: Scale | None
    predicted: Flags | None
    sample: Sample
    costs: tuple[Floats | float, Floats | float] | None = None
    grid: Grid | None = None
    is_negated: bool = False
    """Whether the scores were negated because the user's low scores are positive.

    Negating loses no digits, as 1 - p would.
    """

    @classmethod
    def of(cls, predictions: Predictions, model: str, *, is_negated: bool = False) -> "BinaryRows":
        output = predictions.outputs[model]
        return cls(
            predictions.label.astype(np.bool_, copy=False),
            -output.score if is_negated and output.score is not None else output.score,
            output.scale,
            None if output.predicted is None else output.predicted.astype(np.bool_, copy=False),
            predictions.sample,
            predictions.costs,
            predictions.grids.get(model),
            is_negated,
        )

    def turned(self, value: Score) -> Score:
        """Convert a score from the user's scale to this one, or back."""
        return value if value is None or not self.is_negated else 0.0 - value

    def unrounded(self, place: Place = "mean") -> "BinaryRows":
        """Return the rows with each score moved to this place in its bin of the grid, if there is a grid."""
        if self.grid is None or self.score is None:
            return self
        return replace(self, score=self.turned(self.grid.moved(self.turned(self.score), place)), grid=None)

    @cached_property
    def ranking(self) -> Ranking:
        assert self.score is not None
        return Ranking(self.label, self.score, self.sample)

    @cached_property
    def by_label(self) -> Cells:
        """The table of two cells that holds the negatives and the positives."""
        return cross(self.population, [])

    @cached_property
    def population(self) -> Population:
        if self.sample.weight is None:
            return Population(self.label, self.sample)
        score = self.flags(None).astype(np.float64) if self.score is None else self.score
        is_separated = score[~self.label].max(initial=-np.inf) < score[self.label].min(initial=np.inf)
        return Population(self.label, self.sample, is_separated=bool(is_separated))

    def stored(self, thresholds: Floats | list[float] | float) -> Floats:
        """Return the thresholds in the scores' own precision, so that a float32 score of 0.7 meets 0.7."""
        assert self.score is not None
        return np.asarray(thresholds, dtype=np.float64).astype(self.score.dtype)

    def flags(self, threshold: float | None) -> Flags:
        """Return the decisions at a threshold or, without one, the predicted labels."""
        if threshold is None or self.score is None:
            assert self.predicted is not None
            return self.predicted
        return self.score >= self.stored(threshold)

    def probability(self, score: Floats) -> Floats:
        """Return these scores as probabilities, or NaN if the scale is raw."""
        score = score.astype(np.float64, copy=False)
        if self.scale == "logit":
            return np.asarray(expit(score))
        if self.scale == "probability":
            return score + 1 if self.is_negated else score
        return np.full_like(score, np.nan)

    def truth(self, rows: slice) -> Truth:
        assert self.score is not None
        return self._truth(self.score[rows], self.label[rows])

    @cached_property
    def least_truth(self) -> Truth:
        """What the most confident scores would have given the true class, had they been wrong."""
        assert self.score is not None
        return self._truth(np.array([self.score.min(), self.score.max()]), np.array([True, False]))

    def _truth(self, score: Floats, label: Flags) -> Truth:
        if self.scale == "logit":
            return Truth(
                -np.logaddexp(0.0, np.where(label, -score, score), dtype=np.float64), is_logarithm=True
            )
        gap: Floats = (
            np.add(score, label, dtype=np.float64)
            if self.is_negated
            else np.subtract(score, ~label, dtype=np.float64)
        )
        return Truth(np.abs(gap, out=gap))

    def odds(self, thresholds: Floats | float | None) -> Floats:
        """Return how many false alarms one catch is worth to someone who chose this threshold."""
        probability = self.probability(np.asarray(np.nan if thresholds is None else thresholds))
        return np.where((probability >= 0) & (probability < 1), probability / (1 - probability), np.nan)

    def costs_incurred(self, flags: Flags) -> Amounts:
        def of_rows(rows: slice) -> Floats:
            assert self.costs is not None
            false_alarm, miss = (cost[rows] if isinstance(cost, np.ndarray) else cost for cost in self.costs)
            return np.where(
                flags[rows] != self.label[rows], np.where(self.label[rows], miss, false_alarm), 0.0
            )

        return Amounts(of_rows, self._dearest)

    @cached_property
    def cost_by_label(self) -> Floats:
        """The cost of flagging every negative, and of missing every positive."""
        everything_wrong = self.costs_incurred(~self.label).of_rows(slice(None))
        return np.bincount(self.label, times(everything_wrong, self.sample.mass), 2).astype(np.float64)

    @cached_property
    def _dearest(self) -> Floats:
        assert self.costs is not None
        sides = zip(self.costs, (~self.label, self.label), strict=True)
        return np.array(
            [cost[rows].max(initial=0) if isinstance(cost, np.ndarray) else cost for cost, rows in sides]
        )


class BinaryModel(NamedTuple):
    rows: BinaryRows
    cutoffs: Cutoffs
    name: str = ""

    def flags(self, name: str) -> Flags | None:
        """Return the decisions at the threshold with this name, or None if the model has none there."""
        if name not in self.cutoffs:
            return None
        is_decided = self.cutoffs[name] is not None or self.rows.score is None or name == PREDICTED
        return self.rows.flags(self.cutoffs[name]) if is_decided else None

    def in_band(self, name: str, bands: Sequence[str]) -> "BinaryModel":
        """Return a model that flags this band alone."""
        at = bands.index(name)
        inside = np.ones_like(self.rows.label) if name == bands[-1] else self.rows.flags(self.cutoffs[name])
        for stricter in bands[:at]:
            inside = inside & ~self.rows.flags(self.cutoffs[stricter])
        rows = replace(self.rows, score=None, scale=None, predicted=inside, costs=None)
        return BinaryModel(rows, {PREDICTED: None}, self.name)

    def extreme_scores(self) -> Floats:
        """Return two scores in the user's scale beyond all others, the positive end first."""
        assert self.rows.score is not None
        thresholds = self.rows.stored([value for value in self.cutoffs.values() if value is not None])
        known = np.append(thresholds, [self.rows.score.max(), self.rows.score.min()])
        beyond = np.nextafter([known.max(), known.min()], np.array([np.inf, -np.inf], known.dtype))
        beyond = self.rows.turned(beyond)
        return np.clip(beyond, 0, 1) if self.rows.scale == "probability" else np.asarray(beyond)


def as_written(score: np.floating) -> float:
    """Return the shortest number that is this score in its stored precision: 0.7, not 0.699999988."""
    return float(str(score))
