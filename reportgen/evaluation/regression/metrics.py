"""Every metric of one model, or of the difference between two, for many sets of rows at once."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from reportgen.evaluation.estimates import AGREE, estimate, estimates, in_order
from reportgen.evaluation.regression import means
from reportgen.evaluation.regression.rows import SIZE, RegressionRows
from reportgen.report.figures import Estimate, Figures, Results
from reportgen.stats.arrays import Flags
from reportgen.stats.catalogue import METRICS, flag_rate
from reportgen.stats.cell_intervals import exposure_of_cells, metric_intervals, paired_intervals
from reportgen.stats.cells import Cells, cross, stack
from reportgen.stats.exposure import Exposure
from reportgen.stats.intervals import Interval, Intervals
from reportgen.stats.metric import Rate
from reportgen.stats.regression.intervals import paired_square_and_add

_Tables = dict[str, Cells]
"""By metric. A hit is tabulated as a flag is, so its share has every interval that a rate has."""


def measure(models: Iterable[RegressionRows]) -> list[Results]:
    return _with_shares(map(_of_one, models), metric_intervals)


def differences(pairs: Iterable[tuple[RegressionRows, RegressionRows]]) -> list[Results]:
    return _with_shares((_of_pair(*pair) for pair in pairs), paired_intervals)


def exposure(key: str, models: Sequence[RegressionRows]) -> Exposure:
    """Of one model, or of the first less the second."""
    if key in means.AVERAGED:
        return means.exposure_of(key, models)
    if key == "median_ae":
        theirs = sum(model.median.interval.value for model in models[1:])
        value, lowest, highest, _ = models[0].median.exposure
        return Exposure(value - theirs, lowest - theirs, highest - theirs)
    hits = [model.hits()[key] for model in models]
    return exposure_of_cells(flag_rate, hits, models[-1].population, 1.0, np.array(np.nan))


def _of_one(rows: RegressionRows) -> tuple[Figures, _Tables]:
    intervals = {key: means.interval_of(key, rows) for key in means.keys_of(rows)}
    figures = {
        key: _within_range(key, found)
        for key, found in (intervals | {"median_ae": rows.median.interval}).items()
    }
    count = rows.sample.count
    figures["rows"] = Estimate(float(len(rows.label) if count is None else count.sum()))
    figures["max_error"] = Estimate(float(rows.largest[SIZE]))
    if rows.sample.weight is not None:
        figures["weight"] = Estimate(rows.population.mass)
    return figures, {key: cross(rows.population, [hits]) for key, hits in rows.hits().items()}


def _of_pair(ours: RegressionRows, theirs: RegressionRows) -> tuple[Figures, _Tables]:
    found = means.differences_of(ours, theirs) | {"median_ae": _median_difference(ours, theirs)}
    figures = {
        key: estimate(METRICS[key], *interval, AGREE if nothing_varied and not interval.value else None)
        for key, (interval, nothing_varied) in found.items()
    }
    figures["max_error"] = Estimate(float(ours.largest[SIZE] - theirs.largest[SIZE]))
    first, second = ours.hits(), theirs.hits()
    return figures, {
        key: cross(theirs.population, [first[key], second[key]]) for key in first if key in second
    }


def _median_difference(ours: RegressionRows, theirs: RegressionRows) -> tuple[Interval, bool]:
    """Two medians are as correlated as the events of lying above them."""

    def sides(rows: RegressionRows) -> Flags:
        return rows.marked(lambda block: np.abs(rows.errors(block)) > rows.median.interval.value)

    cells = cross(theirs.population, [sides(ours), sides(theirs)])
    neither, second, first, both = cells.square[:4].tolist()
    margins = (neither + second) * (first + both) * (neither + first) * (second + both)
    correlation = (neither * both - first * second) / margins**0.5 if margins else 0.0
    return paired_square_and_add(ours.median.interval, theirs.median.interval, correlation), False


def _within_range(key: str, found: Interval) -> Estimate:
    metric = METRICS[key]
    return estimate(metric, found.value, max(found.low, metric.range[0]), min(found.high, metric.range[1]))


def _with_shares(
    subjects: Iterable[tuple[Figures, _Tables]], intervals: Callable[[Rate, Cells, float, float], Intervals]
) -> list[Results]:
    wholes, waiting = [], defaultdict(list)
    for figures, tables in subjects:
        wholes.append(figures)
        for key, cells in tables.items():
            waiting[key].append((figures, cells))
    for key, entries in waiting.items():
        shares = intervals(flag_rate, stack([cells for _, cells in entries]), 1.0, np.nan)
        for (figures, _), found in zip(entries, estimates(METRICS[key], shares), strict=True):
            figures[key] = found
    return [Results.model_construct(overall=in_order(figures), at={}, classes={}) for figures in wholes]
