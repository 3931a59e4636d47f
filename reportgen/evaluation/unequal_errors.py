"""Searching all slices for two groups whose errors are clearly and far apart."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from reportgen.evaluation.errors import Errors, is_much_higher, mix_of_groups
from reportgen.evaluation.gaps import as_intervals
from reportgen.findings import about_groups
from reportgen.predictions import Predictions
from reportgen.report.model import Finding, Slice
from reportgen.stats import unpaired
from reportgen.stats.arrays import Floats
from reportgen.stats.catalogue import split_key
from reportgen.stats.intervals import Intervals
from reportgen.stats.many_groups import leading_pairs, pairs_among, picked, widened


def unequal_errors(
    slices: Sequence[Slice], errors: Mapping[str, Errors], test: Predictions, threshold: str | None
) -> list[Finding]:
    """At most one for each slice and kind of error, the surest first."""
    found = [
        each
        for one in slices
        for key, of_rows in errors.items()
        for each in _surest(one, key, threshold, mix_of_groups(of_rows, one, test), len(slices) * len(errors))
    ]
    return [finding for _, finding in sorted(found, key=lambda each: -each[0])]


def _surest(
    one: Slice, key: str, threshold: str | None, mix: Floats, searches: int
) -> Iterator[tuple[float, Finding]]:
    every = as_intervals([group.candidate.figures(threshold)[key] for group in one.groups])
    if len(known := np.flatnonzero(np.isfinite(every).all(axis=0))) < 2:
        return
    names, groups, metric = [one.groups[at].name for at in known], picked(every, known), split_key(key)[0]
    wide = widened(groups, metric, searches * pairs_among(len(known)))
    wide = Intervals(*(part - mix[known] for part in wide))
    choices = [leading_pairs(wide, widest=False)]
    if one.reference in names:
        others, reference = np.arange(len(known)), np.full(len(known), names.index(one.reference))
        choices.insert(0, (np.append(others, reference), np.append(reference, others)))
    for higher, lower in choices:
        gap, least, _ = unpaired.difference(picked(wide, higher), picked(wide, lower))
        value, other = groups.value[higher], groups.value[lower]
        counts = (least > 0) & is_much_higher(key, value, other) & is_much_higher(key, other + gap, other)
        if counts.any():
            at = np.where(counts, least, 0).argmax()
            figures = about_groups.figures(key, value=float(value[at]), rest=float(other[at]))
            pair = {"group": names[higher[at]], "other": names[lower[at]]}
            yield (
                gap[at] / (gap[at] - least[at]),
                about_groups.UNEQUAL_ERRORS(slice=one.name, **pair, **figures),
            )
            return
