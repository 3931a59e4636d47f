"""Results for many groups or classes at once: the intervals of all their tables are taken in one go."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from reportgen.evaluation.binary.rows import PREDICTED
from reportgen.evaluation.estimates import in_order
from reportgen.report.figures import Estimate, Figures, Results
from reportgen.stats.arrays import Floats
from reportgen.stats.catalogue import CLASSIFIER_KEYS, METRICS
from reportgen.stats.cells import Cells, stack
from reportgen.stats.metric import OfCounts, Rate

COUNT_METRICS = tuple(metric for metric in METRICS.values() if isinstance(metric, Rate | OfCounts))
_NO_THRESHOLD = {
    key: Estimate(note="no-threshold")
    for key, metric in METRICS.items()
    if metric.at_threshold and key in CLASSIFIER_KEYS
}


class Table(NamedTuple):
    figures: Figures
    cells: Cells
    odds: Floats


def results_from(
    subjects: Iterable[tuple[Figures, dict[str, Table | None]]],
    estimates_of: Callable[[Rate | OfCounts, Cells, Floats], list[Estimate]],
) -> list[Results]:
    """Each subject has its overall figures, and a table under each name that has decisions."""
    subjects = list(subjects)
    if tables := [table for _, at in subjects for table in at.values() if table]:
        cells, odds = stack([table.cells for table in tables]), np.array([table.odds for table in tables])
        found = {each.key: estimates_of(each, cells, odds) for each in COUNT_METRICS if each.at_threshold}
        for table, of_table in zip(tables, zip(*found.values(), strict=True), strict=True):
            table.figures.update(zip(found, of_table, strict=True))
    return [
        results_of(overall, {name: table.figures if table else _NO_THRESHOLD for name, table in at.items()})
        for overall, at in subjects
    ]


def results_of(overall: Figures, by_name: dict[str, Figures]) -> Results:
    """Figures of predicted labels belong to no threshold, so they join the overall ones."""
    at = {name: in_order(figures) for name, figures in by_name.items()}
    return Results.model_construct(overall=in_order(overall | at.pop(PREDICTED, {})), at=at, classes={})
