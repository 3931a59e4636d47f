"""Cox's (1958) recalibration: a logistic regression of the outcome on the log-odds that the model gave."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from reportgen.stats.arrays import Flags, Floats

_MOST_STEPS, _LONGEST_STEP, _SETTLED = 100, 2.0, 1e-8


class Chances(NamedTuple):
    """Cases with their log-odds and outcomes.

    An entry may be a cell of cases with almost the same probability.
    """

    logit: Floats
    label: Flags
    mass: Floats
    square: Floats

    def uncertain(self) -> "Chances":
        """Leave out probabilities of 0 or 1. One that came true adds nothing to the fit."""
        kept = np.isfinite(self.logit)
        return Chances(self.logit[kept], self.label[kept], self.mass[kept], self.square[kept])

    @property
    def is_certain_and_wrong(self) -> bool:
        return bool((self.logit == np.where(self.label, -np.inf, np.inf)).any())

    @property
    def is_separated(self) -> bool:
        """Whether the classes do not overlap, in which case no finite slope fits best."""
        positive, negative = self.logit[self.label], self.logit[~self.label]
        return bool(positive.min() >= negative.max() or positive.max() <= negative.min())


@dataclass(frozen=True)
class Fit:
    """A logistic fit. Its last coefficient is the figure that is reported: the intercept or the slope."""

    coefficients: Floats
    covariance: Floats
    """The covariance of the coefficients, which is the inverse of the information matrix."""
    centre: float = 0.0
    spread: float | None = None
    """The log-odds were standardised by `centre` and this spread. It is None if the slope is held at 1."""

    @property
    def value(self) -> float:
        return float(self.coefficients[-1]) / (self.spread or 1.0)

    @property
    def variance(self) -> float:
        """The variance of the value, for independent cases of weight 1."""
        return float(self.covariance[-1, -1]) / (self.spread or 1.0) ** 2

    def influence(self, logit: Floats, label: Flags) -> Floats:
        """Return how much one more unit of weight in each row moves the value.

        The squares of these influences sum to the sandwich variance.
        """
        design, fitted = self._fitted(logit)
        pull = self.covariance[-1] @ design * (label - fitted) / (self.spread or 1.0)
        return np.where(np.isfinite(logit), pull, 0.0)

    def _fitted(self, logit: Floats) -> tuple[Floats, Floats]:
        if self.spread is None:
            return np.ones((1, len(logit))), expit(logit + self.coefficients[0])
        design = np.stack([np.ones(len(logit)), (logit - self.centre) / self.spread])
        return design, expit(self.coefficients @ design)

    def solved(self, chances: Chances) -> "Fit | None":
        """Return the best fit by Newton's method from this one, or None if the steps do not settle."""
        fit = self
        for _ in range(_MOST_STEPS):
            design, fitted = fit._fitted(chances.logit)
            information = design * (chances.mass * fitted * (1 - fitted)) @ design.T
            if not np.linalg.det(information) > 0:
                return None
            covariance = np.linalg.inv(information)
            step = covariance @ (design @ (chances.mass * (chances.label - fitted)))
            length = float(np.abs(step).max())
            moved = fit.coefficients + step / max(1.0, length / _LONGEST_STEP)
            fit = Fit(moved, covariance, self.centre, self.spread)
            if length < _SETTLED:
                return fit
        return None


def fit_intercept(chances: Chances) -> Fit | None:
    """Fit the intercept with the slope held at 1. Both classes must be present."""
    return Fit(np.zeros(1), np.eye(1)).solved(chances)


def fit_slope(chances: Chances) -> Fit | None:
    if chances.is_separated:
        return None
    share, centre = (float(np.average(each, weights=chances.mass)) for each in (chances.label, chances.logit))
    spread = float(np.average((chances.logit - centre) ** 2, weights=chances.mass)) ** 0.5
    return Fit(np.array([np.log(share / (1 - share)), 0.0]), np.eye(2), centre, spread).solved(chances)
