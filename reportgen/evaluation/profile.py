"""The spread of a model's outputs and of the groups, kept so that a recheck needs no old rows."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from reportgen.findings.about_grades import GRADES_MISSING
from reportgen.predictions import Predictions
from reportgen.report.figures import Estimate
from reportgen.report.recheck import Histogram, Marks, Profile, Shift
from reportgen.settings.model import Settings
from reportgen.stats.arrays import Floats
from reportgen.stats.row_marks import marks_of
from reportgen.stats.sample import Population, Sample
from reportgen.stats.stability import bin_edges, psi_interval, shares_in, stability


class MonitoredOutput(NamedTuple):
    """One output of the model whose spread a recheck compares, with one value for each row."""

    name: str
    """The label's name, if the model gives such an output for each label."""
    values: NDArray[Any]
    """A value that is NaN is left out."""
    classes: tuple[str, ...] = ()
    """The classes, if the values are positions among them. NaN is then an answer that is no class."""

    def edges(self, mass: Floats | None) -> Floats:
        if self.classes:
            return np.arange(len(self.classes) - 1) + 0.5
        known = ~np.isnan(self.values) if np.isnan(self.values.min()) else slice(None)
        return bin_edges(self.values[known], None if mass is None else mass[known])


def profile_of(outputs: Sequence[MonitoredOutput], test: Predictions, settings: Settings) -> Profile:
    mass = test.sample.mass
    groups = {
        name: dict(zip(one.names, (totals / totals.sum()).tolist(), strict=True))
        for name, one in test.slices.items()
        if not settings.slices[name].every
        for totals in [np.bincount(one.index, mass, len(one.names))]
    }
    histograms = tuple(_histogram(each, mass) for each in outputs)
    below, values = marks_of(outputs[0].values, test.label, test.sample.count) if outputs else (0, ())
    marks = Marks(below=below, values=values) if values else None
    return Profile(size=_size(test.sample, len(test.label)), outputs=histograms, groups=groups, marks=marks)


def _histogram(output: MonitoredOutput, mass: Floats | None) -> Histogram:
    edges = output.edges(mass)
    shares = shares_in(edges, output.values, mass)
    return Histogram(name=output.name, edges=edges.tolist(), shares=shares.tolist(), classes=output.classes)


def _size(sample: Sample, rows: int) -> float:
    """Return Kish's effective size. A cluster counts as one case, as its cases may all be alike."""
    if sample.named_cluster is not None:
        totals = np.bincount(sample.named_cluster, sample.mass).astype(np.float64)
        return float(totals.sum() ** 2 / (totals @ totals))
    return Population(np.zeros(rows, np.bool_), sample).effective_cases


def output_shifts(
    then: Profile, now: Profile, outputs: Sequence[MonitoredOutput], mass: Floats | None
) -> tuple[Shift, ...]:
    """Return how each output that both have has shifted, with the cases of `now` in the bins of `then`."""
    by_name = {each.name: each.values for each in outputs}
    by_kind = {(each.name, bool(each.classes)): each.values for each in outputs}
    shifts = []
    for old in (each for each in then.outputs if each.name in by_name):
        # A grade may be only 0 and 1 in one test, and have fractions too in the other.
        values = by_kind.get((old.name, bool(old.classes)), by_name[old.name])
        shares = shares_in(np.array(old.edges), values, mass)
        shift = shift_of(old.name, old.shares, shares.tolist(), then, now, len(then.outputs))
        shifts.append(shift.model_copy(update={"bins": old.classes} if old.classes else {"edges": old.edges}))
    return tuple(shifts)


def shift_of(
    name: str, old: Sequence[float], new: Sequence[float], then: Profile, now: Profile, looks: int
) -> Shift:
    found = stability(np.array(old), then.size, np.array(new), now.size, looks)
    return Shift(name=name, **found._asdict(), is_shifted=found.is_shifted, then=tuple(old), now=tuple(new))


def by_tenths(profile: Profile) -> Profile:
    """Open the outer bins of each histogram, as the customary PSI does.

    A profile has an empty bin beyond each end, by which a recheck notices values of a new size.
    """

    def opened(one: Histogram) -> Histogram:
        if one.classes or len(one.edges) <= 2 or one.shares[0] or one.shares[-1]:
            return one
        return one.model_copy(update={"edges": one.edges[1:-1], "shares": one.shares[1:-1]})

    return profile.model_copy(update={"outputs": tuple(map(opened, profile.outputs))})


def largest_psi(shifts: Sequence[Shift], then: Profile, now: Profile) -> Estimate:
    """Return the largest PSI of these outputs, with the largest of their lower and of their upper ends."""
    each = [psi_interval(np.array(one.then), then.size, np.array(one.now), now.size) for one in shifts]
    return Estimate.of(*np.max(each, axis=0)) if each else Estimate(note=GRADES_MISSING.code)
