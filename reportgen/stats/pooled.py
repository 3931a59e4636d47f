"""Every row's score for every class as one ranking. It is too large to copy, so it is taken in tiles."""

from collections.abc import Iterator, Sequence

import numpy as np

from reportgen.stats.arrays import Flags, Floats, Indices
from reportgen.stats.bins import Bins
from reportgen.stats.blocks import blocks
from reportgen.stats.cores import on_both_cores
from reportgen.stats.metric import Influence, Tally
from reportgen.stats.sample import Sample

_SCORES_AT_ONCE = 1 << 17
# Counting a sorted tile takes a search for every bin, however few its scores.
_SCORES_A_BIN = 16


class Pooled:
    """All scores are first taken for negatives, and the few true ones then put right."""

    def __init__(self, label: Indices | Flags, score: Floats, sample: Sample) -> None:
        """Scores are rows by classes. `label` has each row's class, or is rows by classes too."""
        self._score, self._mass = score, sample.mass
        true = np.nonzero(label) if label.ndim > 1 else (np.arange(len(label)), label)
        self._bins = Bins.around(np.unique(score[true]))
        self._true_rows, self._true_bins = true[0], self._bins.of(score[true])

    def tally(self) -> Tally:
        mass = None if self._mass is None else self._mass[self._true_rows]
        positive = np.bincount(self._true_bins, mass, len(self._bins)).astype(np.float64, copy=False)
        return Tally(positive[::-1], np.maximum(self._per_bin() - positive, 0.0)[::-1])

    def influence_of_rows(self, influences: Sequence[Influence]) -> Floats:
        """For each, its sum over a row's scores."""
        table = np.stack([each.negative[::-1] for each in influences], axis=-1)

        def summed(rows: slice) -> Floats:
            bins = (self._bins.of(tile.ravel()).reshape(tile.shape) for tile in _tiles(self._score[rows]))
            return np.transpose(sum(table.take(each, axis=0).sum(axis=0) for each in bins))

        spans = blocks(len(self._score), min((len(self._score) + 1) // 2, _SCORES_AT_ONCE))
        sums = np.hstack(on_both_cores(summed, spans, self._score.size))
        for of_rows, each in zip(sums, influences, strict=True):
            np.add.at(of_rows, self._true_rows, (each.positive - each.negative)[::-1][self._true_bins])
        return sums

    def _per_bin(self) -> Floats:
        """The weight of all scores, lowest bin first."""
        total = np.zeros(len(self._bins))
        if self._mass is None:
            # Scores in the lowest bin, often most of them, sort in no time once they are all the same.
            lowest = np.nextafter(self._bins.edges[0], -np.inf, dtype=self._score.dtype)
            for tile in _tiles(self._score, max(_SCORES_AT_ONCE, _SCORES_A_BIN * len(self._bins))):
                (scores := np.maximum(tile, lowest).ravel("K")).sort()
                below = np.searchsorted(scores, self._bins.edges)
                total += np.diff(below, prepend=0, append=tile.size)
        else:
            for tile in _tiles(self._score):
                np.add.at(total, self._bins.of(tile.ravel()), np.tile(self._mass, len(tile)))
        return total


def _tiles(score: Floats, size: int = _SCORES_AT_ONCE) -> Iterator[Floats]:
    """Classes by rows: about this many scores, or all of one class."""
    rows, classes = score.shape
    return (score.T[some] for some in blocks(classes, max(size // rows, 1)))
