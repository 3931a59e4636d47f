"""Thinning a model's curve for drawing. The counts that are kept stay exact."""

from collections.abc import Iterable

import numpy as np

from reportgen.evaluation.classification.binary_rows import BinaryRows, as_written
from reportgen.report.model import Curve, Enclosure
from reportgen.stats.arrays import Floats
from reportgen.stats.confusion_tables import counts_of
from reportgen.stats.ranking import Ranking
from reportgen.stats.rounding import ROUNDING

_RECALLS = np.arange(1, 101) / 100
_VISIBLE_GAP = 0.01


def curve_of(rows: BinaryRows, keep: Iterable[float | None], points: int = 200) -> Curve:
    """Return the curve at `points` steps of recall, as many along the negatives, and at `keep`."""
    ranking = rows.ranking
    if len(rows.label) <= 2 * points:
        observed = [ranking.score]
    else:
        # Negatives matter most near the top, where a few of them cost much precision.
        top = 1 - np.geomspace(1 / len(rows.label), 0.1, points // 4)
        observed = [
            ranking.positives.quantiles(np.linspace(0, 1, points)),
            ranking.negatives.quantiles(np.concatenate([np.linspace(0, 1, points // 2), top])),
        ]
    negatives, positives = rows.by_label.total.tolist()
    wanted = [value for value in keep if value is not None]
    if rows.scale == "probability" and not rows.grid:
        # A decision curve shows a model at its most useful where the threshold is the prevalence.
        chances = [step / 20 for step in range(1, 20)] + [float(f"{positives / (positives + negatives):.2g}")]
        wanted += [round(chance - 1, 15) for chance in chances] if rows.is_negated else chances
    written = {*map(as_written, np.concatenate(observed)), *map(float, wanted)}
    thresholds = sorted(written, reverse=True)
    counts = counts_of(ranking.cells(rows.stored(thresholds)).total)
    return Curve(
        positives=positives,
        negatives=negatives,
        threshold=tuple(map(rows.turned, thresholds)),
        tp=np.minimum(counts.tp, positives).tolist(),
        fp=np.minimum(counts.fp, negatives).tolist(),
        cost=None if rows.costs is None else ranking.cost(rows.stored(thresholds), *rows.costs).tolist(),
    )


def enclosure_of(candidate: Ranking, champion: Ranking) -> Enclosure:
    """Compare precision at every whole percent of recall, ignoring gaps too small to see."""
    gap = _precision_at_recalls(candidate) - _precision_at_recalls(champion)
    visible = np.abs(gap) >= _VISIBLE_GAP
    if not visible.any():
        return Enclosure(leader="same")
    ahead, recalls = gap[visible] > 0, _RECALLS[visible]
    changes = np.flatnonzero(ahead[1:] != ahead[:-1])
    crossings = np.round((recalls[changes] + recalls[changes + 1]) / 2, 3)
    return Enclosure(leader="candidate" if ahead[0] else "champion", crossings=crossings.tolist())


def _precision_at_recalls(ranking: Ranking) -> Floats:
    thresholds = ranking.positives.quantiles(1 - _RECALLS + ROUNDING)
    counts = counts_of(ranking.cells(thresholds).total)
    return counts.tp / (counts.tp + counts.fp)
