"""What a regression's charts are drawn from, and the baselines that the model has to beat."""

from dataclasses import replace
from math import sqrt

import numpy as np

from reportgen.evaluation.regression.regression_figures import measure
from reportgen.evaluation.regression.regression_rows import RegressionRows
from reportgen.report.figures import Estimate, Figures
from reportgen.report.model import Density, Regression, SizeBand, Tail
from reportgen.stats.arrays import Flags, Floats, blocks
from reportgen.stats.metrics.regression_metrics import error_size, squared_label_deviation
from reportgen.stats.quantiles import Ordered, band_of, tail_of
from reportgen.stats.sample import times

_BINS = 40
_MOST_BANDS, _CASES_PER_BAND = 10, 30
_TAILS = (0.5, 0.25, 0.1, 0.05, 0.01, 0.001)
# A few extreme values would squeeze all others into one corner of the grid.
_DRAWN = (0.0025, 0.9975)


def regression_of(rows: RegressionRows, cases: float) -> Regression:
    mass, bands = rows.sample.mass, int(min(max(cases // _CASES_PER_BAND, 1), _MOST_BANDS))
    median, *actual = Ordered.of(rows.label.copy(), mass).quantiles([0.5, *_DRAWN])
    predicted = Ordered.of(rows.predicted.copy(), mass).quantiles([*_DRAWN, *np.arange(1, bands) / bands])
    sizes = Ordered.of(rows.values(error_size), mass)
    tails = _tails(sizes, rows, cases)
    tail = tail_of(sizes.values if mass is None else rows.values(error_size), rows.sample)
    del sizes
    return Regression(
        label_mean=rows.label_mean,
        label_median=median,
        density=_density(rows, min(actual[0], predicted[0]), max(actual[1], predicted[1])),
        by_size=_by_size(rows, np.unique(predicted[2:])),
        tails=tails,
        tail_index=tail.value if tail.is_known else None,
    )


def always_predicting(value: float, rows: RegressionRows) -> Figures:
    constant = replace(rows, predicted=np.broadcast_to(value, len(rows.label)), interval=None, summaries=None)
    mass, total = rows.sample.mass, rows.population.mass
    size = sum(
        float(times(constant.cases(block).size, mass, block).sum()) for block in blocks(len(rows.label))
    )
    figures = {
        "mae": size / total,
        "rmse": sqrt(max(rows.mean(squared_label_deviation), 0) + (value - rows.label_mean) ** 2),
    }
    for key, hits in constant.hits().items():
        figures[key] = float(np.count_nonzero(hits) if mass is None else mass[hits].sum()) / total
    return {key: Estimate(found) for key, found in figures.items()}


def _tails(sizes: Ordered, rows: RegressionRows, cases: float) -> tuple[Tail, ...]:
    total, shares = rows.mean(error_size) * sizes.mass, [each for each in _TAILS if each * cases >= 1]
    if not (shares and total > 0):
        return ()
    errors, sums = sizes.quantiles(1 - np.array(shares)).tolist(), sizes.sums_of_largest(shares)
    return tuple(
        Tail(share=share, error=error, of_all_error=min(part / total, 1.0))
        for share, error, part in zip(shares, errors, sums, strict=True)
    )


def _density(rows: RegressionRows, low: float, high: float) -> Density:
    margin = (high - low) / _BINS or abs(high) / 10 or 1.0
    low, high, side = low - margin / 2, high + margin / 2, _BINS + 2

    def bin_of(values: Floats) -> Floats:
        """Return each value's bin. The first and the last bin hold the values outside the grid."""
        return np.floor(np.clip((values.astype(np.float64) - low) * (_BINS / (high - low)) + 1, 0, side - 1))

    totals, mass = np.zeros(side**2), rows.sample.mass
    for block in blocks(len(rows.label)):
        cell = bin_of(rows.predicted[block]) * side + bin_of(rows.label[block])
        totals += np.bincount(cell.astype(np.intp), None if mass is None else mass[block], side**2)
    shares = totals.reshape(side, side) / totals.sum()
    inside = shares[1:-1, 1:-1]
    cells = tuple((int(x), int(y), float(inside[x, y])) for x, y in np.argwhere(inside))
    outside = shares[[0, -1]].sum() + shares[1:-1, [0, -1]].sum()
    return Density(low=low, high=high, bins=_BINS, cells=cells, outside=outside)


def _by_size(rows: RegressionRows, edges: Floats) -> tuple[SizeBand, ...]:
    """Measure the cases in bands by their prediction.

    Bands by label would mislead, as even a perfect forecast of the mean runs low on high labels.
    """
    band = band_of(rows.predicted, edges)
    found = (_size_band(rows, band == number) for number in range(len(edges) + 1))
    return tuple(filter(None, found))


def _size_band(rows: RegressionRows, members: Flags) -> SizeBand | None:
    if not members.any():
        return None
    part = rows.take(np.flatnonzero(members))
    (results,) = measure([part], rows.metrics)
    mean = float(np.average(part.predicted.astype(np.float64), weights=part.sample.mass))
    low, high = float(part.predicted.min()), float(part.predicted.max())
    return SizeBand(low=low, high=high, predicted=mean, figures=results.overall)
