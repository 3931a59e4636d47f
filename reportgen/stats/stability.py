"""The population stability index (PSI), which tells whether two samples are spread alike."""

from typing import NamedTuple

import numpy as np

from reportgen.stats.arrays import Floats, row_blocks
from reportgen.stats.intervals import Z
from reportgen.stats.quantiles import Ordered

LARGE_ENOUGH = 0.1
"""The customary limit on the PSI. Used alone, it fires in a third of samples of 200 with no shift at all."""
_TENTHS = np.arange(1, 10) / 10
_FEWEST_IN_NEW_BIN = 5
_VALUES_SORTED = 200_000
# A tie must stay in its bin when float32 is written out as text, or read as float64.
_SAME_VALUE = 1e-6


class Stability(NamedTuple):
    psi: float
    chance: float
    """The largest PSI that sampling alone would give."""

    @property
    def is_shifted(self) -> bool:
        return self.psi > max(self.chance, LARGE_ENOUGH)


def stability(then: Floats, then_size: float, now: Floats, now_size: float, looks: int = 1) -> Stability:
    """Return the PSI and its limit by Yurdakul and Naranjo's (2020) chi-square, from each bin's share.

    The sizes are effective numbers of cases, and half a case is added to each bin. A bin that was empty is
    left out unless it would hold five cases of either sample, as the chi-square does not hold below that
    (Cochran 1954) and a few new values lie beyond the old range by chance. `looks` is the number of such
    tests, which share a gate's 2.5%.
    """
    from scipy.special import chdtri

    first, second = _smoothed(then, then_size, now, now_size)
    chi_square = float(chdtri(max(len(first) - 1, 1), 0.025 / looks))
    psi = float((second - first) @ np.log(second / first))
    return Stability(psi, chi_square * (1 / then_size + 1 / now_size))


def psi_interval(then: Floats, then_size: float, now: Floats, now_size: float) -> tuple[float, float, float]:
    """Return the PSI and the ends of its 95% interval.

    Near zero the PSI follows a noncentral chi-square, which is inverted. For a large shift that is too
    narrow and the delta method holds, so each end is the outer one of the two.
    """
    from scipy.special import chdtr, chndtrinc

    first, second = _smoothed(then, then_size, now, now_size)
    logs, freedom, unit = np.log(second / first), max(len(first) - 1, 1), 1 / then_size + 1 / now_size
    psi = float((second - first) @ logs)
    low, high = (
        unit * float(chndtrinc(psi / unit, freedom, level)) if chdtr(freedom, psi / unit) > level else 0.0
        for level in (0.975, 0.025)
    )
    sides = ((first, -logs - second / first, then_size), (second, logs - first / second, now_size))
    margin = Z * np.sqrt(sum(shares @ (slope - shares @ slope) ** 2 / size for shares, slope, size in sides))
    # Sampling alone adds about `freedom * unit` to the PSI, so the lower end allows for that much less.
    lowest = max(float(np.fmin(low, psi - freedom * unit - margin)), 0.0)
    return psi, lowest, float(np.fmax(high, psi + margin))


def _smoothed(then: Floats, then_size: float, now: Floats, now_size: float) -> list[Floats]:
    used = (then > 0) | (now * min(then_size, now_size) >= _FEWEST_IN_NEW_BIN) | (now > 0.5)
    return [
        (shares[used] * size + 0.5) / (size + used.sum() / 2)
        for shares, size in ((then, then_size), (now, now_size))
    ]


def bin_edges(values: Floats, mass: Floats | None) -> Floats:
    """Return edges at the tenths, with a bin of its own for a tie and an empty bin beyond each end."""
    every = slice(None, None, -(-len(values) // _VALUES_SORTED))
    ordered, below = Ordered.of(values[every].copy(), None if mass is None else mass[every])
    below = np.arange(1.0, len(ordered) + 1) if below is None else below
    # The tenths are nudged up, so that rounding cannot move an edge when the weights are rescaled.
    tenths = ordered[np.searchsorted(below, _TENTHS * below[-1] * (1 + 1e-9))]
    starts = np.concatenate([[values.min()], tenths]).astype(np.float64)
    starts, repeats = np.unique(starts, return_counts=True)
    ends = np.append(starts[repeats > 1], float(values.max()))
    return np.unique(np.concatenate([just_below(starts), -just_below(-ends)]))


def just_below(values: Floats) -> Floats:
    return np.asarray(values - np.maximum(np.abs(values) * _SAME_VALUE, 1e-30))


def shares_in(edges: Floats, values: Floats, mass: Floats | None) -> Floats:
    """Return the weighted share of the values in each bin.

    A value on an edge belongs to the bin above it. Values that are NaN are left out.
    """
    if values.dtype.kind == "f" and np.isnan(values.min()):
        known = ~np.isnan(values)
        values, mass = values[known], None if mass is None else mass[known]
    if mass is None and len(edges) < 30:
        # Counting above each edge is several times faster than finding each value's bin.
        counts = [[np.count_nonzero(some >= edge) for edge in edges] for some in row_blocks(values)]
        above = np.array([len(values), *np.sum(counts, axis=0), 0])
        totals = above[:-1] - above[1:]
    else:
        totals = np.bincount(np.searchsorted(edges, values, side="right"), mass, len(edges) + 1)
    return np.asarray(totals / totals.sum())
