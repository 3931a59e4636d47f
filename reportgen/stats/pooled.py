"""Every row's score for every class as one ranking. It is too large to copy, so it is taken in parts."""

from collections.abc import Iterator, Sequence

import numpy as np

from reportgen.stats.arrays import Flags, Floats, Indices
from reportgen.stats.bins import Bins
from reportgen.stats.cells import blocks
from reportgen.stats.cores import on_both_cores
from reportgen.stats.metric import Influence, Tally
from reportgen.stats.ranking import Ranking, by_slot
from reportgen.stats.sample import Sample

_SCORES_AT_ONCE = 1 << 17
# Tallying a part takes a search for every bin, however few its scores.
_SCORES_A_BIN = 16


class Pooled:
    def __init__(self, label: Indices | Flags, score: Floats, sample: Sample) -> None:
        """Scores are rows by classes. `label` has each row's class, or is rows by classes too."""
        self._label, self._score, self._mass = label, score, sample.mass
        own = score[label] if label.ndim > 1 else score[np.arange(len(label)), label]
        self._bins = Bins.around(np.unique(own))

    def tally(self) -> Tally:
        total = np.zeros((2, len(self._bins)))
        for rows in self._spans(max(_SCORES_AT_ONCE, _SCORES_A_BIN * len(self._bins))):
            total += self._part(rows, self._mass).tallies[0]
        return Tally(*total)

    def influence_of_rows(self, influences: Sequence[Influence]) -> Floats:
        """For each, its sum over a row's scores."""
        table, classes = np.stack([*map(by_slot, influences)], axis=-1), self._score.shape[1]

        def summed(rows: slice) -> Floats:
            return np.asarray(table.take(self._part(rows).slots.reshape(classes, -1), axis=0).sum(axis=0).T)

        return np.hstack(on_both_cores(summed, self._spans(_SCORES_AT_ONCE), self._score.size))

    def _spans(self, scores: int) -> Iterator[slice]:
        length, classes = self._score.shape
        return blocks(length, max(scores // classes, 1))

    def _part(self, rows: slice, mass: Floats | None = None) -> Ranking:
        """These rows' scores, class after class."""
        label, classes = self._label[rows], self._score.shape[1]
        is_true = label.T.view(np.bool_) if label.ndim > 1 else _marked(label, classes)
        sample = Sample(weight=None if mass is None else np.tile(mass[rows], classes))
        return Ranking(is_true.ravel(), self._score[rows].T.ravel(), sample, self._bins)


def _marked(label: Indices | Flags, classes: int) -> Flags:
    marks = np.zeros((classes, len(label)), np.bool_)
    marks[label, np.arange(len(label))] = True
    return marks
