"""Whether probabilities mean what they say: observed over expected, slope, intercept and the conclusion."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import sqrt
from typing import Literal

import numpy as np
from scipy.special import expit

from reportgen.evaluation.classification.binary_rows import BinaryRows
from reportgen.evaluation.classification.curves import ScoreBands
from reportgen.evaluation.estimates import estimate, widened
from reportgen.report.figures import Estimate, Figures
from reportgen.report.model import Calibration, ScoreBin
from reportgen.stats.arrays import Flags, Floats
from reportgen.stats.intervals import MOST_DESIGN_EFFECT, Interval, Intervals, Z, gamma
from reportgen.stats.metrics.registry import SHIPPED
from reportgen.stats.recalibration import Chances, Fit, fit_intercept, fit_slope
from reportgen.stats.sample import Population, Spread
from reportgen.stats.score_grid import ENDS
from reportgen.stats.significance import binomial_p_value, effective_cases, holm
from reportgen.stats.widening import UNSEEN, Trusted, for_few_failures, for_skew, trusted

_FITS = {"calibration_slope": fit_slope, "calibration_intercept": fit_intercept}
CALIBRATION_KEYS = ("mean_probability", "observed_expected", *_FITS)
# Cells this narrow give the fit on every row to five digits, at a cost that does not grow with the rows.
_CELL_EDGES = 4 * np.sinh(np.arange(-6200, 6201) / 1024)
_WIDEST_USEFUL_RATE, _WIDEST_USEFUL_RATIO = 0.3, 0.5
_TOTAL_TOLERANCE, _SLOPE_TOLERANCE = 0.1, 0.2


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
        "mean_probability": Estimate(calibrated.expected / rows.population.mass),
        "observed_expected": calibrated.ratio(),
        **{key: calibrated.coefficient(key) for key in _FITS},
    }


@dataclass(frozen=True)
class Calibrated:
    """The calibration figures of rows whose scores are probabilities or logits."""

    rows: BinaryRows

    @cached_property
    def expected(self) -> float:
        return float(self._chances.mass @ expit(self._chances.logit))

    def ratio(self) -> Estimate:
        if not self.expected:
            return Estimate(note=SHIPPED["observed_expected"].undefined)
        step = self.rows.population.unit[1] / self.expected
        return estimate(
            SHIPPED["observed_expected"], self._ratio, *gamma(self._ratio, self._variance(), step)
        )

    def coefficient(self, key: str) -> Estimate:
        metric, chances = SHIPPED[key], self._uncertain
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
        published = Interval(fit.value, fit.value - half, fit.value + half)
        return estimate(metric, *self._widened(published, fit, variance))

    def _widened(self, published: Interval, fit: Fit, variance: float) -> Trusted:
        """Allow for cases that belie confident scores, if the rows show some or are weighted unevenly."""
        logit, label, mass, square = self._uncertain
        population = self.rows.population
        spread = Spread.of_parts(fit.influence(logit, label), mass, square, population.case_weight.max())
        if population.is_plain:
            if spread.variance <= MOST_DESIGN_EFFECT * variance:
                return trusted(published)
            return trusted(published, (Z * sqrt(spread.variance),) * 2, for_skew(spread))
        spread = spread.in_clusters(variance, population.cluster_size.max())
        belied = fit.influence(np.array([logit.max(), logit.min()]), np.array([False, True]))
        moves = UNSEEN * population.unit * belied
        return trusted(published, for_skew(spread), for_few_failures(spread, -moves.min(), moves.max()))

    @property
    def _ratio(self) -> float:
        return float(self.rows.by_label.total[1]) / self.expected

    def _variance(self, fit: Fit | None = None) -> float:
        """Return the sandwich variance of a fit's coefficient, or else of observed over expected."""
        if self.rows.population.cluster is not None:
            return float(self.rows.population.spread(self._influence_of_rows(fit)).variance)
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

    @cached_property
    def _uncertain(self) -> Chances:
        return self._chances.uncertain()

    @cached_property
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


def calibration_of(rows: BinaryRows, figures: Figures) -> Calibration:
    """Judge the calibration bin by bin. `figures` must hold the ratio and the slope of the same rows."""
    bands = ScoreBands.of(rows := rows.unrounded())
    negatives, positives = bands.cells.total.reshape(2, -1)
    sides = (rows.ranking.negatives, rows.ranking.positives)
    expected = np.sum([side.sums(bands.starts, rows.probability) for side in sides], axis=0)
    stated = np.clip(expected / (negatives + positives), 0, 1)
    lows, highs = rows.probability(bands.starts), rows.probability(bands.ends)
    bins = tuple(
        ScoreBin(**dict(band) | {"low": low, "high": high}, expected=mean)
        for band, low, high, mean in zip(bands.stored(rows), lows, highs, stated, strict=True)
    )
    rates, excess = bands.rates(), positives - expected
    share, off = rates.value, np.zeros(len(bins), np.bool_)
    off[holm(list(map(binomial_p_value, share, _sizes(rows, bands, rates, stated), stated)))] = True
    off &= _is_material(stated, share)
    ratio = figures["observed_expected"]
    # Errors too small or too thinly spread to show in any bin still add up: point to the largest.
    if not off.any() and _is_clearly_not_one(ratio, _TOTAL_TOLERANCE):
        off[np.argmax(np.sign(excess.sum()) * excess)] = True
    elif not off.any() and _is_clearly_not_one(figures["calibration_slope"], _SLOPE_TOLERANCE):
        off[[np.argmin(excess), np.argmax(excess)]] = True
    return Calibration(
        conclusion=_conclusion(np.sign(stated - share)[off], bins, ratio),
        bins=bins,
        example=int(np.argmax(np.abs(excess) * off)) if off.any() else len(bins) - 1,
        observed=positives.sum(),
        expected=expected.sum(),
        ratio=ratio,
    )


def _sizes(rows: BinaryRows, bands: ScoreBands, rates: Intervals, stated: Floats) -> Floats:
    """Return each bin's effective number of cases.

    A bin that missed its few heavy positives seems more precise than it is, so Kish's size is a limit. That
    limit is lifted where the rarer class is known to have light weights.
    """
    sizes = np.array(list(map(effective_cases, *rates)))
    if rows.sample.weight is None:
        return sizes
    mass, square = (each.reshape(2, -1).sum(axis=0) for each in (bands.cells.total, bands.cells.square))
    negative, positive = Population(rows.label, replace(rows.sample, cluster=None)).unit
    unit = np.fmin(square / mass, np.where(stated < 0.5, positive, negative))
    return np.asarray(np.fmin(sizes, mass / unit))


def _is_clearly_not_one(found: Estimate, tolerance: float) -> bool:
    return found.low is not None and found.high is not None and max(found.low - 1, 1 - found.high) > tolerance


def _is_material(stated: Floats, observed: Floats) -> Flags:
    """Tell which gaps matter: five points, or one point if that is also half of the smaller chance."""
    gap = np.abs(stated - observed)
    return np.asarray((gap >= 0.05) | ((gap >= 0.01) & (gap >= np.minimum(stated, observed) / 2)))


def _conclusion(
    directions: Floats, bins: tuple[ScoreBin, ...], ratio: Estimate
) -> Literal["calibrated", "overstates", "understates", "mixed", "unclear"]:
    if len(directions):
        return "overstates" if directions.min() > 0 else "understates" if directions.max() < 0 else "mixed"
    is_known = _width(ratio) <= _WIDEST_USEFUL_RATIO and _width(bins[-1].observed) <= _WIDEST_USEFUL_RATE
    return "calibrated" if is_known else "unclear"


def _width(found: Estimate) -> float:
    return np.inf if found.low is None or found.high is None else found.high - found.low
