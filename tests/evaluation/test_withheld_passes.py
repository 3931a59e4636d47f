"""A critical finding withholds a pass, and so must not be raised by luck."""

import numpy as np
import pytest
from scipy.stats import binom

from reportgen.stats.significance import binomial_p_value
from tests.evaluation.building import codes, columns, report_of

BACKWARDS = [(150, 1, 0.6), (50, 1, 0.2), (190, 0, 0.9), (10, 0, 0.1)]
CATCHES = {"metric": "recall", "at_least": 0.5}


@pytest.mark.parametrize("more", [{}, {"basis": "estimate"}, {"slice": "g"}])
def test_a_score_that_points_the_wrong_way_meets_no_criterion(more):
    report = report_of(*columns(BACKWARDS), {"gates": {"catches": CATCHES | more}}, groups=np.arange(400) % 2)
    (gate,) = report.gates
    assert (report.verdict, gate.status, gate.note) == ("inconclusive", "inconclusive", "critical-finding")
    assert gate.statuses == ({"inconclusive": 2} if "slice" in more else {})
    assert {"withheld-passes", "earned-passes"} & {*report.method_codes} == {"withheld-passes"}


def test_a_failure_stays_a_failure():
    gates = {"catches": CATCHES, "ranks": {"metric": "roc_auc", "at_least": 0.7}}
    report = report_of(*columns(BACKWARDS), {"gates": gates})
    assert (report.verdict, [gate.status for gate in report.gates]) == ("fail", ["inconclusive", "fail"])


def test_tiny_groups_are_rarely_called_miscalibrated_by_luck():
    def is_called(seed):
        random = np.random.default_rng(seed)
        score = random.uniform(0.05, 0.95, 80)
        report = report_of(random.random(80) < score, score, groups=np.arange(80) // 4)
        return "miscalibrated-group" in codes(report)

    assert sum(map(is_called, range(40))) <= 2


@pytest.mark.parametrize(
    ("hits", "size", "chance"), [(2, 2, 0.75), (0, 9, 0.3), (40, 1000, 0.02), (4900, 10_000, 0.5)]
)
def test_the_binomial_p_value(hits, size, chance):
    expected = binom.sf(hits - 1, size, chance) if hits > size * chance else binom.cdf(hits, size, chance)
    assert binomial_p_value(hits / size, size, chance) == pytest.approx(min(2 * expected, 1))
