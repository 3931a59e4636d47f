import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given

from reportgen.findings import KINDS
from reportgen.stats.score_grid import Grid
from tests.evaluation.building import FRAUD, codes, columns, random_binary, report_of, seeds


def calibrated(rows=20_000):
    random = np.random.default_rng(0)
    score = random.random(rows)
    return random.random(rows) < score, score


def test_a_sound_model_has_no_finding():
    assert codes(report_of(*calibrated())) == []


@pytest.mark.parametrize(
    ("code", "runs", "settings", "arrays"),
    [
        ("accuracy-misleading", [(200, 1, 0.01), (9800, 0, 0.01)], {}, {}),
        ("no-better-than-random", [(200, 1, 0.01), (9800, 0, 0.01)], {}, {}),
        ("score-inverted", [(50, 1, 0.2), (50, 0, 0.8)], {}, {}),
        ("suspiciously-perfect", [(50, 1, 0.8), (50, 0, 0.2)], {}, {}),
        ("few-positives", [(29, 1, 0.8), (50, 0, 0.2)], {}, {}),
        ("few-negatives", [(50, 1, 0.8), (29, 0, 0.2)], {}, {}),
        ("few-clusters", FRAUD, {}, {"cluster": np.arange(10_000) % 5}),
        ("no-threshold", [(50, 1, 8.0), (50, 0, 2.0)], {}, {}),
        ("over-capacity", FRAUD, {"thresholds": {"low": 0.5, "review": {"capacity": 0.02}}}, {}),
        (
            "projection-misses-gate",
            FRAUD,
            {"prevalence": 0.005, "gates": {"g": {"metric": "precision", "at_least": 0.3}}},
            {},
        ),
        ("no-saving", FRAUD, {}, {"costs": (100.0, 1.0)}),
        ("certain-and-wrong", [(1, 1, 0.0), (50, 1, 0.8), (50, 0, 0.2)], {}, {}),
        ("small-classes", [(50, 0, 0), (50, 1, 1), (3, 2, 1)], {}, {"classes": 3}),
    ],
)
def test_a_finding_is_raised(code, runs, settings, arrays):
    assert code in codes(report_of(*columns(runs), settings, **arrays))


def test_the_baselines_flag_nothing_or_blindly():
    baselines = report_of(*columns(FRAUD), {"thresholds": [0.7]}, costs=(10.0, 200.0)).baselines
    nothing, blind = (
        {key: figure.value for key, figure in baselines[name].items()} for name in ("nothing", "random")
    )
    assert (nothing["accuracy"], nothing["recall"], nothing["precision"], nothing["cost"]) == (
        0.98,
        0,
        None,
        40_000,
    )
    assert (blind["flagged"], blind["precision"], blind["cost"]) == pytest.approx((200, 0.02, 196 * 210))


@pytest.mark.parametrize(
    ("distort", "rows", "conclusion"),
    [
        (lambda p: p, 20_000, "calibrated"),
        (np.sqrt, 20_000, "overstates"),
        (np.square, 20_000, "understates"),
        (lambda p: 0.25 + p / 2, 20_000, "mixed"),
        (lambda p: p, 40, "unclear"),
    ],
)
def test_calibration_says_whether_a_score_is_a_chance(distort, rows, conclusion):
    label, score = calibrated(rows)
    report = report_of(label, distort(score))
    assert report.calibration.conclusion == conclusion
    assert ("miscalibrated" in codes(report)) == (conclusion not in ("calibrated", "unclear"))


def test_small_chances_that_are_several_times_too_low_are_miscalibrated():
    report = report_of([1, 0], [0.001, 0.001], count=[8_000, 992_000])
    assert report.calibration.conclusion == "understates"


@given(seeds)
def test_the_error_stated_for_a_grid_is_a_bound(seed):
    _, label, score, _ = random_binary(seed)
    exact = report_of(label, score).candidate.overall
    rounded = np.floor(score * 8) / 8
    points = np.unique(rounded)
    kept = (np.array([of(score[rounded == point]) for point in points]) for of in (np.mean, np.min, np.max))
    report = report_of(label, rounded, grid=Grid(points, *kept))
    stated = next(finding.values for finding in report.findings if finding.code == "scores-on-grid")
    for key, bound in [("roc_auc", "auc_error"), ("average_precision", "ap_error"), ("brier", "brier_error")]:
        assert abs(report.candidate.overall[key].value - exact[key].value) <= stated[bound] + 1e-12


def test_every_finding_has_an_entry_in_the_docs():
    page = (Path(__file__).parents[2] / "docs/findings.md").read_text(encoding="utf-8")
    sections = re.findall(r"^## (\w+)(.*?)(?=^## |\Z)", page, re.MULTILINE | re.DOTALL)
    assert {
        code: severity.lower()
        for severity, text in sections
        for codes in re.findall(r"^- (`[^:]+`):", text, re.MULTILINE)
        for code in re.findall("`(.+?)`", codes)
    } == {code: kind.severity for code, kind in KINDS.items()}
