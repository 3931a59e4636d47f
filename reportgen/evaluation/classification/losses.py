"""The mean loss of a classifier's probabilities."""

from collections.abc import Iterable, Sequence
from functools import reduce
from typing import Protocol

import numpy as np

from reportgen.evaluation.estimates import estimate, paired_estimate, widened
from reportgen.report.figures import Estimate
from reportgen.stats.arrays import blocks
from reportgen.stats.means import Amounts, mean_interval, signed_mean_interval
from reportgen.stats.metrics.metric_kinds import SMALLEST_PROBABILITY, Loss, Truth
from reportgen.stats.metrics.registry import SHIPPED
from reportgen.stats.sample import Population
from reportgen.stats.score_grid import ENDS, Grid, Place


class Probabilities(Protocol):
    @property
    def grid(self) -> Grid | None: ...

    @property
    def population(self) -> Population: ...

    def unrounded(self, place: Place = "mean") -> "Probabilities": ...

    def truth(self, rows: slice) -> Truth: ...

    @property
    def least_truth(self) -> Truth: ...


def losses(metric: Loss, rows: Probabilities) -> Amounts:
    """Return each row's loss.

    A loss with no upper limit is bounded by what the most confident answer risks.
    """
    rows = rows.unrounded()
    most = metric.range[1] if np.isfinite(metric.range[1]) else float(metric.compute(rows.least_truth).max())
    return Amounts(lambda block: metric.compute(rows.truth(block)), most)


def loss_estimate(metric: Loss, models: Sequence[Probabilities]) -> Estimate:
    """Return one model's mean loss, or the first model's less the second's."""
    if len(models) == 1:
        return _mean_loss(metric, models[0])
    gaps = reduce(Amounts.minus, [losses(metric, rows) for rows in models])
    found = paired_estimate(metric, *signed_mean_interval(gaps, models[-1].population))
    errors = [loss_error(metric, rows) for rows in models if rows.grid]
    return widened(found, sum(errors)) if errors else found


def _mean_loss(metric: Loss, rows: Probabilities) -> Estimate:
    value, low, high = mean_interval(losses(metric, rows), rows.population)
    is_clipped = (
        np.isinf(metric.range[1])
        and not rows.grid
        and _is_clipped(rows.least_truth)
        and any(_is_clipped(rows.truth(block)) for block in blocks(len(rows.population.label)))
    )
    found = estimate(metric, value, low, min(high, metric.range[1]), "clipped" if is_clipped else None)
    return widened(found, loss_error(metric, rows), metric.range) if rows.grid else found


def loss_error(metric: Loss, rows: Probabilities) -> float:
    """Return the most that a grid can have moved the mean loss, with every score at an end of its bin."""
    counted, *ends = (losses(metric, rows.unrounded(at)).of_rows(slice(None)) for at in ("mean", *ENDS))
    gaps = (np.maximum(*ends) - counted, counted - np.minimum(*ends))
    return max(float(np.average(gap, weights=rows.population.sample.mass)) for gap in gaps)


def loss_bounds(rows: Probabilities, questions: Iterable[Probabilities]) -> dict[str, float]:
    """Return the most that a grid can have moved the log loss and the Brier score.

    For the Brier score, the bound is the largest of any class against the rest.
    """
    return {
        "log_loss_error": loss_error(SHIPPED.as_kind("log_loss", Loss), rows),
        "brier_error": max(loss_error(SHIPPED.as_kind("brier", Loss), one) for one in questions),
    }


def _is_clipped(truth: Truth) -> bool:
    return not truth.is_logarithm and bool(truth.values.min() <= SMALLEST_PROBABILITY)
