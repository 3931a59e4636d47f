"""Many classes are measured a piece at a time, which must change nothing."""

import numpy as np

from reportgen.stats import ranking
from tests.evaluation.building import report_of


def test_the_size_of_the_pieces_changes_no_figure(monkeypatch):
    random, label = np.random.default_rng(0), np.arange(200) % 4
    score = (random.dirichlet(np.ones(4), 200) + 0.2 * np.eye(4)[label]) / 1.2

    def figures():
        overall = report_of(label, score, classes=4).candidate.overall
        return np.array([estimate.numbers for estimate in overall.values()])

    at_once = figures()
    monkeypatch.setattr(ranking, "_SCORES_AT_ONCE", 30)
    monkeypatch.setattr(ranking, "_SCORES_A_BIN", 0)
    np.testing.assert_allclose(figures(), at_once, rtol=1e-12)
