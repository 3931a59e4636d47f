"""Whether values run in streaks over time, and the blocks of time that then count as the cases."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from reportgen.stats.arrays import Floats, Indices
from reportgen.stats.intervals import MOST_DESIGN_EFFECT
from reportgen.stats.sorting import Bins

BLOCKS = 10
"""Schmeiser (1982) found that little is gained by more batches, and shorter ones are less independent."""
# Short streaks show best in many short blocks, and long ones in a few long blocks.
_BLOCKS_TRIED = tuple(BLOCKS * 4**step for step in range(5))
SHORT_BLOCKS = _BLOCKS_TRIED[-1]
"""The most blocks that are tried. Each longer block is a run of these."""
# With fewer blocks, Student's quantile would let hardly any gate pass.
_FEWEST_MOMENTS = 5
_LEVEL = 0.025

_Sums = tuple[Floats, Floats, float]
"""Each block's sum of independent parts, its sum of their squares, and the sum of all their fourth powers."""


def blocks_of(moments: Indices, blocks: int = BLOCKS) -> Indices | None:
    """Return each row's block, or None if there are too few different moments to serve as blocks.

    The blocks hold about as many rows each. A moment is never split, and goes where its middle row would.
    """
    times = moments.astype(np.float64)
    ordered, later = np.sort(times), np.arange(1, blocks)
    if np.count_nonzero(ordered[1:] != ordered[:-1]) + 1 < _FEWEST_MOMENTS:
        return None
    at_edge = ordered[later * len(ordered) // blocks]
    middle = (ordered.searchsorted(at_edge) + ordered.searchsorted(at_edge, "right")) / 2
    starts_block = middle / len(ordered) * blocks >= later
    return Bins(np.where(starts_block, at_edge, np.nextafter(at_edge, np.inf))).of(times)


def run_in_streaks(series: Iterable[Floats], short_block: Indices, cluster: Indices | None) -> bool:
    """Tell whether any series, each centred on zero, varies clearly and much more over time than by chance.

    This is the analysis of variance between blocks of time, with Bonferroni's correction for the series and
    block lengths tried. `short_block` is each row's among `SHORT_BLOCKS`. What rows of one cluster have in
    common is no streak.
    """
    tried = [blocks for blocks in _BLOCKS_TRIED if 2 * blocks <= len(short_block)]
    if cluster is None:
        sums = _of_rows(series, short_block, tried)
    else:
        sums = _of_clusters(series, short_block, tried, cluster)
    p_values = [_p_value(*each) for each in sums]
    return any(p_value * len(p_values) < _LEVEL for p_value in p_values)


def _of_rows(series: Iterable[Floats], short_block: Indices, tried: Sequence[int]) -> Iterator[_Sums]:
    for values in series:
        squares = np.square(values)
        by_block = np.array([np.bincount(short_block, each, SHORT_BLOCKS) for each in (values, squares)])
        fourths = float(squares @ squares)
        for blocks in tried:
            sums, of_squares = by_block.reshape(2, blocks, -1).sum(axis=-1)
            yield sums, of_squares, fourths


def _of_clusters(
    series: Iterable[Floats], short_block: Indices, tried: Sequence[int], cluster: Indices
) -> Iterator[_Sums]:
    """Take the rows that share a cluster and a block as one part."""
    cells, cell = np.unique(cluster.astype(np.intp) * SHORT_BLOCKS + short_block, return_inverse=True)
    by_cell = [np.bincount(cell, values) for values in series]
    for blocks in tried:
        longer = cells // (SHORT_BLOCKS // blocks)
        starts = np.flatnonzero(np.diff(longer, prepend=-1))
        block = longer[starts] % blocks
        for values in by_cell:
            squares = np.square(parts := np.add.reduceat(values, starts))
            sums, of_squares = np.array([np.bincount(block, each) for each in (parts, squares)])
            yield sums, of_squares, float(squares @ squares)


def _p_value(sums: Floats, squares: Floats, fourths: float) -> float:
    """Return the p-value at Satterthwaite's (1946) degrees of freedom, or 1 if the effect is small."""
    from scipy.special import chdtrc

    # This is the variance of the products within blocks, which average zero if there is no streak.
    total, of_pairs = squares.sum(), squares @ squares - fourths
    if of_pairs <= 1e-9 * total**2:
        return 1.0
    effect, freedom = sums @ sums / total, total**2 / of_pairs
    return float(chdtrc(freedom, effect * freedom)) if effect > MOST_DESIGN_EFFECT else 1.0
