"""Whether probabilities mean what they say."""

from statistics import NormalDist
from typing import Literal

import numpy as np

from reportgen.evaluation.binary.rows import BinaryRows
from reportgen.evaluation.estimates import estimate, estimates
from reportgen.report.model import Calibration, ScoreBin
from reportgen.stats import catalogue
from reportgen.stats.arrays import Flags, Floats
from reportgen.stats.cell_intervals import share_intervals, square_and_add
from reportgen.stats.cells import Cells, blocks, tabulate
from reportgen.stats.sample import times

_BINS = 10
_EXAMPLE = 0.8
_WIDEST_USEFUL_INTERVAL = 0.3
_TOTAL_TOLERANCE = 0.1


def calibration_of(rows: BinaryRows) -> Calibration:
    cells, expected = _binned(rows)
    negatives, positives = cells.total.reshape(2, _BINS)
    filled = np.flatnonzero(negatives + positives)
    mean = np.nan_to_num(expected / (negatives + positives))
    in_bin = np.eye(2 * _BINS)
    sides = in_bin[_BINS + filled], in_bin[filled]
    observed = estimates(catalogue.prevalence, share_intervals(cells, *sides))
    bins = tuple(
        ScoreBin(
            low=i / _BINS,
            high=(i + 1) / _BINS,
            positives=positives[i],
            negatives=negatives[i],
            expected=mean[i],
            observed=share,
        )
        for i, share in zip(filled, observed, strict=True)
    )
    # Every bin is a chance of a false finding, so they share the 5% between them.
    share, low, high = share_intervals(cells, *sides, z=NormalDist().inv_cdf(1 - 0.025 / len(filled)))
    stated = mean[filled]
    off = ((stated < low) | (stated > high)) & _is_material(stated, share)
    ratio, ratio_low, ratio_high = map(
        float, square_and_add(lambda total: total[_BINS:].sum() / (total * np.tile(mean, 2)).sum(), cells)
    )
    if not off.any() and (ratio_low > 1 + _TOTAL_TOLERANCE or ratio_high < 1 - _TOTAL_TOLERANCE):
        # Errors too small or too thinly spread to show in any bin still add up: point to the largest.
        off[np.argmax(np.sign(ratio - 1) * (positives - expected)[filled])] = True
    example = int(np.argmin(np.abs(stated - _EXAMPLE) + (~off if off.any() else 0)))
    return Calibration(
        conclusion=_conclusion(np.sign(stated - share)[off], bins[example]),
        bins=bins,
        example=example,
        observed=positives.sum(),
        expected=expected.sum(),
        ratio=estimate(catalogue.lift, ratio, max(ratio_low, 0.0), ratio_high),
    )


def _binned(rows: BinaryRows) -> tuple[Cells, Floats]:
    """The table of label by bin, and each bin's sum of probabilities."""
    assert rows.score is not None
    cell, expected = np.empty(len(rows.label), dtype=np.uint8), np.zeros(_BINS)
    for block in blocks(len(rows.label)):
        # In its stored precision, a float32 0.7 stays in the bin that starts at 0.7.
        probability = (
            rows.score[block] if rows.scale == "probability" else rows.probability(rows.score[block])
        )
        position = np.minimum((probability * _BINS).astype(np.uint8), _BINS - 1)
        expected += np.bincount(position, times(probability, rows.sample.mass, block), _BINS)
        cell[block] = position + rows.label[block] * np.uint8(_BINS)
    return tabulate(cell, 2 * _BINS, rows.population), expected


def _is_material(stated: Floats, observed: Floats) -> Flags:
    """Five points off; or, for small chances, one point and half as much again."""
    gap = np.abs(stated - observed)
    return np.asarray((gap >= 0.05) | ((gap >= 0.01) & (gap >= np.minimum(stated, observed) / 2)))


def _conclusion(
    directions: Floats, example: ScoreBin
) -> Literal["calibrated", "overstates", "understates", "mixed", "unclear"]:
    if len(directions):
        return "overstates" if directions.min() > 0 else "understates" if directions.max() < 0 else "mixed"
    low, high = example.observed.low or 0.0, example.observed.high or 1.0
    return "calibrated" if high - low <= _WIDEST_USEFUL_INTERVAL else "unclear"
