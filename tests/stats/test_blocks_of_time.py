"""Blocks of time and the test for streaks, against the plain way of working them out."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2, rankdata

from reportgen.stats.streaks import SHORT_BLOCKS, blocks_of, run_in_streaks


@pytest.mark.parametrize("blocks", [10, SHORT_BLOCKS])
@pytest.mark.parametrize(("rows", "moments"), [(40, 7), (1000, 10**9), (30_000, 365), (30_000, 10**7)])
def test_a_moment_goes_to_the_block_of_its_middle_row(rows, moments, blocks):
    times = np.datetime64("2026-01-01", "us") + np.random.default_rng(0).integers(moments, size=rows) * 10**6
    times[:3] = np.datetime64("NaT")
    expected = ((rankdata(times.view(np.int64)) - 0.5) / rows * blocks).astype(int)
    assert np.array_equal(blocks_of(times.view(np.int64), blocks), expected)


def test_it_takes_five_moments():
    assert blocks_of(np.arange(100) % 4) is None
    assert blocks_of(np.arange(100) % 5) is not None


def has_streak(values, cluster):
    """For 400 rows in order of time, on which three block lengths are tried."""
    for blocks in (10, 40, 160):
        block = ((np.arange(400) + 0.5) / 400 * blocks).astype(int)
        parts = pd.Series(values).groupby([block, cluster]).sum()
        total = (parts**2).sum()
        effect = (parts.groupby(level=0).sum() ** 2).sum() / total
        freedom = total**2 / (((parts**2).groupby(level=0).sum() ** 2).sum() - (parts**4).sum())
        if effect > 1.25 and chi2.sf(effect * freedom, freedom) < 0.025 / 3:
            return True
    return False


@pytest.mark.parametrize("cluster", [None, np.arange(400) // 2 % 7], ids=["rows", "clusters"])
def test_longer_blocks_from_short_ones_give_the_test_on_the_rows(cluster):
    random, block = np.random.default_rng(0), blocks_of(np.arange(400), SHORT_BLOCKS)
    series = [random.normal(size=400) + 0.3 * random.normal(size=40).repeat(10) for _ in range(30)]
    expected = [has_streak(each, np.arange(400) if cluster is None else cluster) for each in series]
    assert [run_in_streaks([each], block, cluster) for each in series] == expected
    assert 5 < sum(expected) < 25
