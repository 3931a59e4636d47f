import numpy as np
import pytest
from statsmodels.stats.proportion import proportion_confint

from reportgen.errors import ReportgenError
from reportgen.rendering.metrics_csv import metrics_csv
from reportgen.rendering.renderer import Renderer
from tests.evaluation.building import FRAUD, columns, report_of
from tests.rendering.reading import text_of

BANDS = {"thresholds": {"review": 0.5, "block": 0.9}, "bands": ["block", "review", "pass"]}


def gated(settings=BANDS, **gate):
    return report_of(*columns(FRAUD), settings | {"gates": {"g": {"slice": "band", **gate}}})


@pytest.mark.parametrize("direction", ["higher", "lower"])
def test_each_case_is_in_one_band(direction):
    label, score = columns(FRAUD)
    settings = BANDS | {"data": {"direction": direction}}
    if direction == "lower":
        score, settings = -score, settings | {"thresholds": {"review": -0.5, "block": -0.9}}
    report = report_of(label, score, settings)
    counts = [
        (each.name, each.figures["rows"].value, each.figures["positives"].value) for each in report.bands
    ]
    assert counts == [("block", 100, 80), ("review", 400, 95), ("pass", 9500, 25)]
    for key, share in {"prevalence": (95, 400), "flag_rate": (400, 10_000), "recall": (95, 200)}.items():
        found = report.bands[1].figures[key]
        assert (found.low, found.high) == pytest.approx(proportion_confint(*share, method="wilson"))
    assert b"candidate,band,review,,,rows,400,,,\n" in metrics_csv(report)
    shown = text_of(Renderer(report).html())
    assert [row for row in ("block 100 80", "review 400 95", "pass 9,500 25") if row not in shown] == []


@pytest.mark.parametrize(
    ("gate", "status", "group"),
    [
        ({"metric": "prevalence", "group": "pass", "at_most": 0.005}, "pass", "pass"),
        ({"metric": "prevalence", "group": "block", "at_least": 0.8}, "inconclusive", "block"),
        ({"metric": "flag_rate", "group": "review", "at_most": 0.03}, "fail", "review"),
        ({"metric": "recall", "at_most": 0.4}, "fail", "review"),
    ],
)
def test_a_gate_judges_one_band_or_all(gate, status, group):
    (found,) = gated(**gate).gates
    assert (found.status, found.group) == (status, group)


def test_a_band_whose_edge_was_tuned_on_the_test_rows_or_cannot_be_set_does_not_pass():
    for rule, note in (
        ({"best": "precision"}, "tuned-on-test"),
        ({"at_least": {"precision": 0.99}}, "no-threshold"),
    ):
        settings = BANDS | {"thresholds": {"review": 0.5, "block": rule}}
        report = gated(settings, metric="prevalence", group="pass", at_most=0.5)
        assert (report.verdict, report.gates[0].note) == ("inconclusive", note)
        assert "for the band “pass”" in text_of(Renderer(report).html(), "decision")


def test_thinly_sampled_cleared_cases_cannot_show_a_clean_pass_band():
    label, score, weight = columns([(200, 1, 0.95, 1.0), (200, 0, 0.6, 1.0), (50, 0, 0.1, 1000.0)])
    gate = {"metric": "recall", "slice": "band", "group": "pass", "at_most": 0.1}
    assert report_of(label, score, BANDS | {"gates": {"g": gate}}, weight=weight).verdict == "inconclusive"


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"bands": ["review", "block", "pass"]}, "strictest first"),
        ({"bands": ["block", "review"]}, "a name for the rest"),
        ({"bands": ["blok", "pass"]}, 'Did you mean "block"'),
        ({"gates": {"g": {"metric": "f1", "slice": "band", "at_least": 0.1}}}, "a band has no f1"),
        ({"gates": {"g": {"metric": "recall", "slice": "band", "group": "x", "at_least": 0.1}}}, "no band"),
    ],
)
def test_mistakes_are_named(change, said):
    with pytest.raises(ReportgenError, match=said):
        report_of(np.arange(4) % 2, np.linspace(0, 1, 4), BANDS | change)
