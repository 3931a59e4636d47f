"""Every row's score for every class as one ranking. It is too large to copy, so it is taken in parts."""

from collections.abc import Iterator, Sequence

import numpy as np

from reportgen.stats.arrays import Flags, Floats, Indices
from reportgen.stats.bins import Bins
from reportgen.stats.cells import blocks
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
        for part in self._parts(max(_SCORES_AT_ONCE, _SCORES_A_BIN * len(self._bins)), self._mass):
            total += part.tallies[0]
        return Tally(*total)

    def influence_of_rows(self, influences: Sequence[Influence]) -> Floats:
        """For each, its sum over a row's scores."""
        table, classes = np.stack([*map(by_slot, influences)], axis=-1), self._score.shape[1]
        slots = (part.slots.reshape(classes, -1) for part in self._parts(_SCORES_AT_ONCE))
        return np.hstack([table.take(each, axis=0).sum(axis=0).T for each in slots])

    def _parts(self, scores: int, mass: Floats | None = None) -> Iterator[Ranking]:
        """Each has some rows' scores, class after class."""
        label, (length, classes) = self._label, self._score.shape
        for rows in blocks(length, max(scores // classes, 1)):
            is_true = label[rows].T.view(np.bool_) if label.ndim > 1 else _marked(label[rows], classes)
            sample = Sample(weight=None if mass is None else np.tile(mass[rows], classes))
            yield Ranking(is_true.ravel(), self._score[rows].T.ravel(), sample, self._bins)


def _marked(label: Indices | Flags, classes: int) -> Flags:
    marks = np.zeros((classes, len(label)), np.bool_)
    marks[label, np.arange(len(label))] = True
    return marks
