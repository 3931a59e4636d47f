"""Calibration in numbers: observed over expected, and the slope and intercept of a refit."""

from dataclasses import dataclass
from math import sqrt

import numpy as np

from reportgen.evaluation.binary.rows import BinaryRows
from reportgen.evaluation.estimates import estimate, widened
from reportgen.report.figures import Estimate, Figures
from reportgen.stats import catalogue
from reportgen.stats.arrays import Flags, Floats
from reportgen.stats.exposure import UNSEEN, Exposure
from reportgen.stats.grid import ENDS
from reportgen.stats.intervals import Z, gamma
from reportgen.stats.lazy import lazy
from reportgen.stats.recalibration import Chances, Fit, expit, fit_intercept, fit_slope

_FITS = {catalogue.calibration_slope.key: fit_slope, catalogue.calibration_intercept.key: fit_intercept}
CALIBRATION_KEYS = (catalogue.mean_probability.key, catalogue.observed_expected.key, *_FITS)
# Cells this narrow give the fit on every row to five digits, at a cost that does not grow with the rows.
_CELL_EDGES = 4 * np.sinh(np.arange(-6200, 6201) / 1024)


def calibration_figures(rows: BinaryRows) -> Figures:
    if rows.score is None or rows.scale == "raw":
        reason = "no-scores" if rows.score is None else "not-probability"
        return dict.fromkeys(CALIBRATION_KEYS, Estimate(note=reason))
    figures = _figures(rows.unrounded())
    if rows.grid is None:
        return figures
    ends = [_figures(rows.unrounded(end)) for end in ENDS]
    return {
        key: widened(
            found, np.nanmax([0, *(abs(end[key].numbers.value - found.numbers.value) for end in ends)])
        )
        for key, found in figures.items()
    }


def _figures(rows: BinaryRows) -> Figures:
    calibrated = Calibrated(rows)
    return {
        catalogue.mean_probability.key: Estimate(calibrated.expected / rows.population.mass),
        catalogue.observed_expected.key: calibrated.ratio(),
        **{key: calibrated.coefficient(key) for key in _FITS},
    }


@dataclass(frozen=True)
class Calibrated:
    """Rows whose scores are probabilities or logits."""

    rows: BinaryRows

    @lazy
    def expected(self) -> float:
        return float(self._chances.mass @ expit(self._chances.logit))

    def ratio(self) -> Estimate:
        if not self.expected:
            return Estimate(note=catalogue.observed_expected.undefined)
        step = self.rows.population.unit[1] / self.expected
        return estimate(catalogue.observed_expected, self._ratio, *gamma(self._ratio, self._variance(), step))

    def coefficient(self, key: str) -> Estimate:
        metric, chances = catalogue.METRICS[key], self._uncertain
        if self._chances.is_certain_and_wrong:
            return Estimate(note="certain-and-wrong")
        if not self.rows.by_label.total.all():
            return Estimate(note="one-class")
        if chances.label.all() or not chances.label.any() or (fit := _FITS[key](chances)) is None:
            return Estimate(note=metric.undefined)
        is_plain = self.rows.population.is_plain
        variance = (
            fit.variance * chances.square.sum() / chances.mass.sum() if is_plain else self._variance(fit)
        )
        half = Z * sqrt(variance)
        return estimate(metric, fit.value, fit.value - half, fit.value + half)

    def exposure(self, key: str) -> Exposure:
        """The unseen are cases that belie the most confident scores."""
        fit, chances = _FITS[key](self._uncertain) if key in _FITS else None, self._uncertain
        value, unseen = fit.value if fit else self._ratio, UNSEEN * self.rows.population.unit
        if fit is None:
            observed = self._ratio * self.expected
            ends = [observed / (self.expected + unseen[0]), (observed + unseen[1]) / self.expected]
        else:
            extra = [(chances.logit.max(), False, unseen[0], 0), (chances.logit.min(), True, unseen[1], 0)]
            refits = (fit.solved(Chances(*map(np.append, chances, case))) for case in extra)
            ends = [end for refit in refits for end in ((refit.value,) if refit else (-np.inf, np.inf))]
        spread = self.rows.population.spread(self._influence_of_rows(fit))
        return Exposure(value, min(value, *ends), max(value, *ends), spread)

    @property
    def _ratio(self) -> float:
        return float(self.rows.by_label.total[1]) / self.expected

    def _variance(self, fit: Fit | None = None) -> float:
        """The sandwich variance of a coefficient, or else of the ratio."""
        if self.rows.population.cluster is not None:
            return self.rows.population.spread(self._influence_of_rows(fit)).variance
        logit, label, _, square = self._chances
        return float(square @ np.square(self._influence(fit, logit, label)))

    def _influence_of_rows(self, fit: Fit | None) -> Floats:
        assert self.rows.score is not None
        return self._influence(fit, self._logit(self.rows.score), self.rows.label)

    def _influence(self, fit: Fit | None, logit: Floats, label: Flags) -> Floats:
        return fit.influence(logit, label) if fit else (label - self._ratio * expit(logit)) / self.expected

    def _logit(self, score: Floats) -> Floats:
        score = score.astype(np.float64, copy=False)
        if self.rows.scale == "logit":
            return score
        given = self.rows.turned(score)
        return self.rows.turned(np.log(given) - np.log1p(-given))

    @lazy
    def _uncertain(self) -> Chances:
        return self._chances.uncertain()

    @lazy
    def _chances(self) -> Chances:
        rows, ranking = self.rows, self.rows.ranking
        assert rows.score is not None
        if len(rows.label) <= len(_CELL_EDGES):
            ones = np.ones(len(rows.label))
            mass, square = (ones if each is None else each for each in (rows.sample.mass, rows.sample.square))
            return Chances(self._logit(rows.score), rows.label, mass, square)
        edges = rows.stored(_CELL_EDGES if rows.scale == "logit" else expit(_CELL_EDGES))
        if rows.scale == "probability":
            # A probability of exactly 0 shares its cell with no other.
            edges = np.maximum(edges, np.finfo(edges.dtype).smallest_subnormal)
            if rows.is_negated:
                edges = np.nextafter(-edges[::-1], 0)
        negative, positive = ranking.negatives.cells(edges), ranking.positives.cells(edges)
        score, mass, square = np.concatenate([negative, positive], axis=1)
        return Chances(self._logit(score), np.arange(len(score)) >= negative.shape[1], mass, square)
