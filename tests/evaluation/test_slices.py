import numpy as np
import pytest

from reportgen.errors import ReportgenError
from tests.evaluation.building import codes, columns, random_binary, report_of


def sliced(runs, **arrays):
    label, score, groups = columns(runs)
    return report_of(label, score, groups=groups, **arrays)


REGIONS = [
    (380, 1, 0.9, "N"),
    (20, 1, 0.1, "N"),
    (900, 0, 0.1, "N"),
    (20, 1, 0.9, "E"),
    (80, 1, 0.1, "E"),
    (400, 0, 0.1, "E"),
    (5, 0, 0.1, "M"),
]


def test_groups_come_worst_first_with_small_and_weak_ones_marked():
    report = sliced(REGIONS)
    found = report.slices[0]
    assert [(group.name, group.weak, group.small) for group in found.groups] == [
        ("E", True, False),
        ("N", False, False),
        ("M", False, True),
    ]
    assert (found.worst, found.best, found.gap) == ("E", "N", pytest.approx(0.75))
    weak = next(finding for finding in report.findings if finding.code == "weak-group")
    assert weak.message == "Recall is 20.0% for g “E”, against 95.0% elsewhere."


def test_one_customer_is_no_evidence_of_a_weak_group():
    runs = [(600, 1, 0.9, "N"), (200, 1, 0.1, "N"), (40, 1, 0.1, "E")]
    assert "weak-group" in codes(sliced(runs))
    assert "weak-group" not in codes(sliced(runs, cluster=np.minimum(np.arange(840), 800)))


def test_a_group_has_the_figures_of_its_own_rows_at_the_shared_threshold():
    random, label, score, _ = random_binary(4, rows=500)
    groups = random.integers(0, 3, 500)
    report = report_of(label, score, {"thresholds": {"t": {"capacity": 0.2}}}, groups=groups)
    for group in report.slices[0].groups:
        rows = groups == int(group.name)
        assert (
            group.candidate
            == report_of(
                label[rows], score[rows], {"thresholds": {"t": report.thresholds[0].value}}
            ).candidate
        )


def test_many_like_groups_raise_no_finding():
    random, label, score, _ = random_binary(1, rows=10_000)
    report = report_of(label, score, {"thresholds": [0.5]}, groups=random.integers(0, 1000, 10_000))
    assert len(report.slices[0].groups) == 1000
    assert "weak-group" not in codes(report)


def test_too_many_tables_are_refused():
    with pytest.raises(ReportgenError, match="the limit is 100,000"):
        report_of(
            np.arange(2000) % 2,
            np.linspace(0, 1, 2000),
            {"thresholds": list(np.linspace(0, 1, 60))},
            groups=np.arange(2000),
        )
