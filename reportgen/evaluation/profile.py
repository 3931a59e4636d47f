"""The spread of a model's outputs and of the groups, kept so that a recheck needs no old rows."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from reportgen.predictions import Predictions
from reportgen.report.recheck import Histogram, Profile
from reportgen.settings.model import Settings
from reportgen.stats.arrays import Floats
from reportgen.stats.sample import Sample
from reportgen.stats.stability import bin_edges, shares_in


class MonitoredOutput(NamedTuple):
    """One output of the model whose spread a recheck compares, with one value for each row."""

    name: str
    """The label's name, if the model gives such an output for each label."""
    values: NDArray[Any]
    classes: tuple[str, ...] = ()
    """The classes, if the values are positions among them. NaN is then an answer that is no class."""

    def edges(self, mass: Floats | None) -> Floats:
        return np.arange(len(self.classes) - 1) + 0.5 if self.classes else bin_edges(self.values, mass)


def profile_of(outputs: Sequence[MonitoredOutput], test: Predictions, settings: Settings) -> Profile:
    mass = test.sample.mass
    groups = {
        name: dict(zip(one.names, (totals / totals.sum()).tolist(), strict=True))
        for name, one in test.slices.items()
        if not settings.slices[name].every
        for totals in [np.bincount(one.index, mass, len(one.names))]
    }
    histograms = tuple(_histogram(each, mass) for each in outputs)
    return Profile(size=_size(test.sample, len(test.label)), outputs=histograms, groups=groups)


def _histogram(output: MonitoredOutput, mass: Floats | None) -> Histogram:
    edges = output.edges(mass)
    shares = shares_in(edges, output.values, mass)
    return Histogram(name=output.name, edges=edges.tolist(), shares=shares.tolist(), classes=output.classes)


def _size(sample: Sample, rows: int) -> float:
    """Return Kish's effective size. A cluster counts as one case, as its cases may all be alike."""
    if sample.cluster is not None:
        totals = np.bincount(sample.cluster, sample.mass).astype(np.float64)
        return float(totals.sum() ** 2 / (totals @ totals))
    if sample.mass is None or sample.square is None:
        return float(rows)
    return float(sample.mass.sum() ** 2 / sample.square.sum())
