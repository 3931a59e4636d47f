"""Whether values run in streaks over time, and the blocks of time that then count as the cases."""

from collections.abc import Sequence

import numpy as np

from reportgen.stats.arrays import Floats, Indices
from reportgen.stats.intervals import MOST_DESIGN_EFFECT

BLOCKS = 10
"""Schmeiser (1982) found that little is gained by more batches, and shorter ones are less independent."""
# Short streaks show best in many short blocks, and long ones in a few long blocks.
_BLOCKS_TRIED = tuple(BLOCKS * 4**step for step in range(5))
# With fewer blocks, Student's quantile would let hardly any gate pass.
_FEWEST_MOMENTS = 5
_LEVEL = 0.025


def places_in_time(moments: Indices) -> Floats | None:
    """Return the share of the rows that come before the middle of each row's moment.

    The answer is None if there are too few different moments to serve as blocks.
    """
    _, index, rows = np.unique(moments, return_inverse=True, return_counts=True)
    return (
        None if len(rows) < _FEWEST_MOMENTS else np.asarray((rows.cumsum() - rows / 2) / len(moments))[index]
    )


def blocks_of(places: Floats, blocks: int = BLOCKS) -> Indices:
    """Return each row's block. The blocks hold about as many rows each, and never split a moment."""
    return (places * blocks).astype(np.intp)


def run_in_streaks(series: Sequence[Floats], places: Floats, cluster: Indices | None) -> bool:
    """Tell whether any series, each centred on zero, varies clearly and much more over time than by chance.

    This is the analysis of variance between blocks of time, with Satterthwaite's (1946) degrees of freedom,
    and Bonferroni's correction for the series and block lengths tried. What rows of one cluster have in
    common is no streak.
    """
    from scipy.special import chdtrc

    tried = [blocks for blocks in _BLOCKS_TRIED if 2 * blocks <= len(places)]
    for blocks in tried:
        block, unit = blocks_of(places, blocks), None
        if cluster is not None:
            cells, unit = np.unique(cluster.astype(np.intp) * blocks + block, return_inverse=True)
            block = cells % blocks
        for values in series:
            parts = values if unit is None else np.bincount(unit, values)
            squares = np.square(parts)
            total, by_block = squares.sum(), np.bincount(block, squares)
            # This is the variance of the products within blocks, which average zero if there is no streak.
            of_pairs = by_block @ by_block - squares @ squares
            if of_pairs <= 1e-9 * total**2:
                continue
            effect, freedom = np.square(np.bincount(block, parts)).sum() / total, total**2 / of_pairs
            if (
                effect > MOST_DESIGN_EFFECT
                and chdtrc(freedom, effect * freedom) * len(tried) * len(series) < _LEVEL
            ):
                return True
    return False
