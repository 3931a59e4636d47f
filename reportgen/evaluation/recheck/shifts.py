"""The new cases on the signed report's bins."""

from collections.abc import Sequence

import numpy as np

from reportgen.evaluation.profile import Watched
from reportgen.report.profile import Profile
from reportgen.report.recheck import Shift
from reportgen.stats.arrays import Floats
from reportgen.stats.stability import shares_in, stability


def output_shifts(
    then: Profile, now: Profile, watched: Sequence[Watched], mass: Floats | None
) -> tuple[Shift, ...]:
    values = {(each.name, bool(each.classes)): each.values for each in watched}
    shifts = []
    for old in then.outputs:
        shares = shares_in(np.array(old.edges), values[old.name, bool(old.classes)], mass)
        shift = _shift(old.name, old.shares, shares.tolist(), then, now, len(then.outputs))
        shifts.append(shift.model_copy(update={"bins": old.classes} if old.classes else {"edges": old.edges}))
    return tuple(shifts)


def group_shifts(then: Profile, now: Profile) -> tuple[Shift, ...]:
    """A group that is new, or gone, is a bin that is empty on one side."""
    names = [name for name in then.groups if name in now.groups]
    shifts = []
    for name in names:
        groups = tuple(now.groups[name] | then.groups[name])
        old, new = ([side.groups[name].get(group, 0.0) for group in groups] for side in (then, now))
        shifts.append(_shift(name, old, new, then, now, len(names)).model_copy(update={"bins": groups}))
    return tuple(shifts)


def _shift(
    name: str, old: Sequence[float], new: Sequence[float], then: Profile, now: Profile, looks: int
) -> Shift:
    found = stability(np.array(old), then.size, np.array(new), now.size, looks)
    return Shift(name=name, **found._asdict(), is_shifted=found.is_shifted, then=tuple(old), now=tuple(new))
