"""Whether probabilities mean what they say."""

from typing import Literal

import numpy as np

from reportgen.evaluation.binary.rows import BinaryRows
from reportgen.evaluation.binary.score_bands import ScoreBands
from reportgen.report.figures import Estimate, Figures
from reportgen.report.model import Calibration, ScoreBin
from reportgen.stats.arrays import Flags, Floats

_WIDEST_USEFUL_RATE, _WIDEST_USEFUL_RATIO = 0.3, 0.5
_TOTAL_TOLERANCE, _SLOPE_TOLERANCE = 0.1, 0.2


def calibration_of(rows: BinaryRows, figures: Figures) -> Calibration:
    """`figures` hold the rows' own ratio and slope."""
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
    share, low, high = bands.rates(all_at_once=True)
    off, excess = ((stated < low) | (stated > high)) & _is_material(stated, share), positives - expected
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


def _is_clearly_not_one(found: Estimate, tolerance: float) -> bool:
    return found.low is not None and found.high is not None and max(found.low - 1, 1 - found.high) > tolerance


def _is_material(stated: Floats, observed: Floats) -> Flags:
    """Five points off; or, for small chances, one point and half as much again."""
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
