"""A sample of a table's rows, drawn by their hashes, so that two tables draw the rows that they share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from reportgen.stats.arrays import Floats, blocks

_MARKS = 500
_HASHES, _LABELS = 1 << 32, 1 << 8
# Multiplying by this odd number spreads close values apart, and keeps distinct ones distinct (Knuth).
_SPREAD = np.uint32(2_654_435_761)


def marks_of(outputs: NDArray[Any], label: NDArray[Any], count: Floats | None) -> tuple[int, tuple[int, ...]]:
    """Return a bound, and every mark below it. A row's mark is a hash of its output and its label.

    The bound leaves about 500 rows (Broder 1997). If most marks belong to several cases, as with rounded
    scores or classes, new cases would have them too, and so none is returned.
    """
    bound = _HASHES * min(_MARKS, len(outputs)) // len(outputs)
    rows = np.concatenate(
        [part.start + np.flatnonzero(_hashes(outputs[part]) <= bound - 1) for part in blocks(len(outputs))]
    )
    if not len(rows):
        return 0, ()
    truth = _hashes(label[rows].reshape(len(rows), -1).sum(axis=1)) // (_HASHES // _LABELS)
    marks, which = np.unique(_hashes(outputs[rows]).astype(np.int64) * _LABELS + truth, return_inverse=True)
    cases = np.bincount(which, None if count is None else count[rows])
    return (bound * _LABELS, tuple(marks.tolist())) if np.mean(cases == 1) > 0.5 else (0, ())


def _hashes(values: NDArray[Any]) -> NDArray[np.uint32]:
    # Single precision is all that is sure to survive a change of file format. Adding one keeps the
    # commonest output, zero, from always being drawn.
    return (values.astype(np.float32).view(np.uint32) + np.uint32(1)) * _SPREAD
