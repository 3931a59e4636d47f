"""How far a grid can have moved the figures over all classes."""

from collections.abc import Sequence

import numpy as np

from reportgen.evaluation.binary.losses import loss_bounds
from reportgen.evaluation.estimates import widened
from reportgen.evaluation.multiclass.rows import MulticlassRows
from reportgen.findings import about_model
from reportgen.report.figures import Figures
from reportgen.report.model import Finding
from reportgen.stats.grid import GRID_ERRORS
from reportgen.stats.pooled import Pooled
from reportgen.stats.ranking import Ranking
from reportgen.stats.sample import Sample, times

_RANKINGS = ("roc_auc", "average_precision")


def widened_rankings(figures: Figures, models: Sequence[MulticlassRows]) -> Figures:
    """Of one model, or of the difference between two."""
    errors = [_errors(rows) for rows in models if rows.grid]
    return {
        key: widened(found, sum(each[name] for each in errors), (1 - len(models), 1))
        for key, found in figures.items()
        for name in _RANKINGS
        if errors and key.startswith(name)
    }


def about_grid(rows: MulticlassRows) -> Finding:
    auc, ap = _errors(rows).values()
    losses = loss_bounds(rows, rows.questions()) if rows.has_probabilities else {}
    return about_model.SCORES_ON_GRID(auc_error=auc, ap_error=ap, **losses)


def _errors(rows: MulticlassRows) -> dict[str, float]:
    """The most over every ranking that is averaged: each class's, weighted both ways, and the pooled one."""
    assert rows.score is not None
    sample = rows.predictions.sample
    balanced = Sample(weight=times(1 / np.bincount(rows.label, sample.mass)[rows.label], sample.mass))
    tallies = [Pooled(rows.label, rows.score, sample).tally()]
    for position in np.unique(rows.label):
        score = np.ascontiguousarray(rows.score[:, position])
        tallies += [Ranking(rows.label == position, score, each).tallies[0] for each in (sample, balanced)]
    return {name: float(np.nanmax([GRID_ERRORS[name](tally) for tally in tallies])) for name in _RANKINGS}
