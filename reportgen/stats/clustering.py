"""How much evidence is lost when rows come in clusters."""

from typing import NamedTuple

import numpy as np

from reportgen.stats.arrays import Floats
from reportgen.stats.intervals import student_factor
from reportgen.stats.sample import Sample, times


class Clustering(NamedTuple):
    """Kish's effective figures, which allow for unequal clusters."""

    size: Floats
    """Cases per cluster."""
    number: Floats


def clustering_of(by_cluster: Floats, square: Floats | float) -> Clustering:
    """From the weight in each cluster (first axis) and the sum of the rows' squared weights."""
    spread = np.square(by_cluster).sum(axis=0)
    size, number = spread / square, np.square(by_cluster.sum(axis=0)) / spread
    return Clustering(np.fmax(size, 1.0), np.fmax(number, 1.0))


def design_effect(clustered: Floats, independent: Floats, step: Floats, clustering: Clustering) -> Floats:
    """The factor by which clusters raise a variance; never below 1.

    The observed factor is itself uncertain when the clusters or the telling cases are few, so it is raised
    towards the worst case, in which a whole cluster is as good as one row. `step` is one case's influence.
    """
    observed = np.fmax(clustered / independent, 1.0)
    telling_cases = np.nan_to_num(independent / np.square(step))
    freedom = np.maximum(clustering.number - 1, 1e-3)
    doubt = student_factor(freedom) ** 2 * (1 + 1 / freedom) - 1 + 1 / (1 + telling_cases)
    unseen = (clustering.size - 1) / np.square(1 + telling_cases)
    raised = np.minimum(observed * (1 + doubt * (1 - 1 / clustering.size)) + unseen, clustering.size)
    return np.asarray(np.maximum(observed, raised))


def design_effect_of_rows(influence: Floats, sample: Sample, step: float, clustering: Clustering) -> float:
    """The design effect for a statistic with this influence per unit of weight in each row."""
    assert sample.cluster is not None
    clustered = np.square(np.bincount(sample.cluster, times(influence, sample.mass))).sum()
    independent = times(np.square(influence), sample.square).sum()
    return float(design_effect(clustered, independent, np.asarray(step), clustering))


def clustering_of_sample(sample: Sample) -> Clustering:
    assert sample.cluster is not None
    square = len(sample.cluster) if sample.square is None else float(sample.square.sum())
    return clustering_of(np.bincount(sample.cluster, sample.mass).astype(np.float64), square)
