from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import accuracy_score
from statsmodels.stats.proportion import proportion_confint

from reportgen.errors import ReportgenError
from reportgen.evaluation.assess import assess
from reportgen.predictions import Inputs, Output
from reportgen.settings.model import Settings
from tests.evaluation.building import predictions, random_multiclass, report_of


def answers(sure_and_right, sure_and_wrong, unsure):
    """The classes take turns. The sure ones are at exactly 0.7."""
    scores = [[0.7, 0.2, 0.1], [0.2, 0.7, 0.1], [0.3, 0.3, 0.4]]
    score = np.repeat(np.array(scores, np.float32), [sure_and_right, sure_and_wrong, unsure], axis=0)
    label = np.arange(len(score)) % 3
    return label, np.take_along_axis(score, (np.arange(3) - label[:, None]) % 3, axis=1)


def judged(label, score, gates, **more):
    found = report_of(label, score, {"abstain_below": 0.7, "gates": gates}, classes=3, **more)
    return [(gate.status, gate.note) for gate in found.gates]


def test_the_figures_and_the_curve_with_weights_and_a_champion():
    random, label, ours, theirs = random_multiclass(3)
    weight = random.uniform(0.2, 3, len(label))
    found = report_of(label, ours, {"abstain_below": 0.5}, classes=4, champion=theirs, weight=weight)

    def expected(score, level=0.5):
        sure = score.max(axis=1) >= level
        right = accuracy_score(label[sure], score.argmax(axis=1)[sure], sample_weight=weight[sure])
        return np.array([np.average(sure, weights=weight), right])

    def figures(results):
        return [results.overall[key].value for key in ("answered_rate", "accuracy_answered")]

    assert figures(found.candidate) == pytest.approx(expected(ours))
    assert figures(found.comparison.difference) == pytest.approx(expected(ours) - expected(theirs))
    curve = found.multiclass.answers
    assert 0.5 in curve.threshold
    for level, right, wrong in zip(curve.threshold, curve.tp, curve.fp, strict=True):
        if right + wrong:
            assert [(right + wrong) / weight.sum(), right / (right + wrong)] == pytest.approx(
                expected(ours, level)
            )


def test_the_intervals_are_wilsons_and_a_float32_at_the_level_answers():
    figures = report_of(*answers(57, 3, 40), {"abstain_below": 0.7}, classes=3).candidate.overall
    for key, counts in {"answered_rate": (60, 100), "accuracy_answered": (57, 60)}.items():
        assert (figures[key].low, figures[key].high) == pytest.approx(
            proportion_confint(*counts, method="wilson")
        )


def test_logits_are_judged_as_probabilities():
    _, label, score, _ = random_multiclass(4)
    plain, logit = (
        report_of(label, one, {"abstain_below": 0.55}, classes=4).candidate.overall["answered_rate"]
        for one in (score, Output(np.log(score) + 3, "logit"))
    )
    assert plain == logit


def test_gates_and_what_withholds_a_pass():
    gates = {
        "often": {"metric": "answered_rate", "at_least": 0.5},
        "right": {"metric": "accuracy_answered", "at_least": 0.6},
    }
    assert judged(*answers(290, 10, 100), gates) == [("pass", None)] * 2
    assert judged(*answers(0, 0, 100), gates) == [("fail", None), ("inconclusive", "nothing-answered")]
    by_group = {"right": gates["right"] | {"slice": "g"}}
    assert judged(*answers(20, 0, 100), by_group, groups=np.zeros(120)) == [("inconclusive", "small-group")]


@pytest.mark.parametrize("gate", [{"metric": "answered_rate"}, {"metric": "accuracy_answered"}])
def test_rows_without_output_count_against_both_figures(gate):
    test = predictions(*answers(290, 10, 50), classes=3)
    settings = Settings(abstain_below=0.7, gates={"g": gate | {"at_least": 0.75}})
    unscored = replace(test, label=np.zeros(100, int), outputs={})
    assert assess(Inputs(settings, test, {})).gates[0].status == "pass"
    assert assess(Inputs(settings, test, {}, unscored=unscored)).gates[0].note == "unscored-rows"


def test_a_champion_without_probabilities_is_not_compared():
    label, score = answers(50, 5, 20)
    found = report_of(label, score, {"abstain_below": 0.7}, classes=3, champion=label)
    assert found.comparison.difference.overall["answered_rate"].note == "no-scores"


def test_what_cannot_abstain_is_refused():
    label, score = answers(5, 5, 5)
    with pytest.raises(ReportgenError, match="needs probabilities"):
        report_of(label, score * 10, {"abstain_below": 0.7}, classes=3)
    with pytest.raises(ReportgenError, match="Set abstain_below"):
        report_of(label, score, {"gates": {"g": {"metric": "answered_rate", "at_least": 0.5}}}, classes=3)
    with pytest.raises(ReportgenError, match="abstain_below"):
        report_of([0, 1], [0.2, 0.8], {"abstain_below": 0.7})
