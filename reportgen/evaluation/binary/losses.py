"""The mean loss of a classifier's probabilities."""

from typing import Protocol

import numpy as np

from reportgen.evaluation.estimates import estimate, paired_estimate
from reportgen.report.figures import Estimate
from reportgen.stats.cells import blocks
from reportgen.stats.means import Amounts, mean_interval, signed_mean_interval
from reportgen.stats.metric import SMALLEST_PROBABILITY, Loss, Truth
from reportgen.stats.population import Population


class Probabilities(Protocol):
    def truth(self, rows: slice) -> Truth: ...

    def least_truth(self) -> Truth: ...


def losses(metric: Loss, rows: Probabilities) -> Amounts:
    """A loss with no upper limit can come to as much as the model's most confident answer risks."""
    most = (
        metric.range[1] if np.isfinite(metric.range[1]) else float(metric.compute(rows.least_truth()).max())
    )
    return Amounts(lambda block: metric.compute(rows.truth(block)), most)


def mean_loss(metric: Loss, rows: Probabilities, population: Population) -> Estimate:
    value, low, high = mean_interval(losses(metric, rows), population)
    is_clipped = (
        np.isinf(metric.range[1])
        and _is_clipped(rows.least_truth())
        and any(_is_clipped(rows.truth(block)) for block in blocks(len(population.label)))
    )
    return estimate(metric, value, low, min(high, metric.range[1]), "clipped" if is_clipped else None)


def loss_difference(
    metric: Loss, ours: Probabilities, theirs: Probabilities, population: Population
) -> Estimate:
    return paired_estimate(
        metric, *signed_mean_interval(losses(metric, ours).minus(losses(metric, theirs)), population)
    )


def _is_clipped(truth: Truth) -> bool:
    return not truth.is_logarithm and bool(truth.values.min() <= SMALLEST_PROBABILITY)
