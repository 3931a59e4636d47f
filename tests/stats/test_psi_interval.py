import numpy as np
import pytest

from reportgen.stats.stability import psi_interval


@pytest.mark.parametrize("sizes", [(300, 300), (20_000, 500), (3000, 3000)])
@pytest.mark.parametrize("tilt", [0.0, 0.05, 0.11, 0.4])
def test_each_end_of_the_interval_misses_the_true_psi_rarely(sizes, tilt):
    random, then = np.random.default_rng(0), np.full(10, 0.1)
    now = np.exp(tilt * np.arange(10)) / np.exp(tilt * np.arange(10)).sum()
    truth = (now - then) @ np.log(now / then)
    samples = (
        [random.multinomial(n, shares) / n for n, shares in zip(sizes, (then, now), strict=True)]
        for _ in range(600)
    )
    ends = np.array([psi_interval(first, sizes[0], second, sizes[1])[1:] for first, second in samples])
    assert (ends[:, 1] < truth).mean() <= 0.04
    assert (ends[:, 0] > truth).mean() <= 0.04
    # An interval that is too wide would also never miss.
    assert np.median(ends[:, 1]) < 2 * truth + 30 * (1 / sizes[0] + 1 / sizes[1])
