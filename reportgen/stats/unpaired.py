"""One figure on two separate sets of rows, compared through the two intervals alone (MOVER).

So it serves any metric, carries weights and clusters along, and needs no rows. Arrays broadcast.
"""

import numpy as np

from reportgen.stats.arrays import Floats
from reportgen.stats.intervals import Intervals


def difference(ours: Intervals, theirs: Intervals) -> Intervals:
    """Zou and Donner (2008). On two Wilson intervals it is Newcombe's (1998) method 10."""
    value = ours.value - theirs.value
    down = np.hypot(ours.value - ours.low, theirs.high - theirs.value)
    up = np.hypot(ours.high - ours.value, theirs.value - theirs.low)
    return Intervals(value, value - down, value + up)


def ratio(ours: Intervals, theirs: Intervals) -> Intervals:
    """Donner and Zou (2012), for figures that cannot be negative. Infinite where theirs could be zero."""
    with np.errstate(all="ignore"):
        return Intervals(ours.value / theirs.value, _least(ours, theirs), 1 / _least(theirs, ours))


def _least(top: Intervals, bottom: Intervals) -> Floats:
    """The paper's lower root, in the form that holds when its leading term is zero."""
    product = top.value * bottom.value
    constant, leading = top.low * (2 * top.value - top.low), bottom.high * (2 * bottom.value - bottom.high)
    root = np.sqrt(np.maximum(product**2 - constant * leading, 0.0))
    return np.where(top.low <= 0, 0.0, constant / (product + root))
