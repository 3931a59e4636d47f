"""A model's own decisions beside its scores."""

import numpy as np
import pandas as pd
import pytest

import reportgen as api
from reportgen.rendering.renderer import Renderer
from tests.rendering.reading import text_of
from tests.sources.reading import codes, read, refusal

CATCHES = {"gates": {"catches": {"metric": "recall", "at_least": 0.9}}}
NO_WORSE = {"gates": {"no_worse": {"metric": "recall", "max_worsening": 0.6}}}


def cautious(cut=0.8):
    """At 0.5 it would catch every positive. It flags from 0.8, and catches half."""
    label, score = (
        np.repeat([1, 1, 0, 0], [100, 100, 20, 380]),
        np.repeat([0.9, 0.6, 0.7, 0.1], [100, 100, 20, 380]),
    )
    return pd.DataFrame({"id": range(600), "label": label, "score": score, "prediction": (score >= cut) * 1})


def h2o(table):
    return table[["label"]].assign(predict=table.prediction, p0=1 - table.score, p1=table.score)


def pycaret(table):
    sure = np.where(table.prediction, table.score, 1 - table.score).round(4)
    return table[["label"]].assign(prediction_label=table.prediction, prediction_score=sure)


def spark_ml(table):
    return table.drop(columns="score").assign(probability=[[1 - one, one] for one in table.score])


@pytest.mark.parametrize(
    ("layout", "data"),
    [
        (pd.DataFrame, {}),
        (pd.DataFrame, {"score": "score"}),
        (pd.DataFrame, {"score": "score", "predicted": "prediction"}),
        (lambda table: table.assign(score=100 * table.score), {}),
        (lambda table: table.assign(score=1 - table.score), {"direction": "lower"}),
        (lambda table: table.assign(other_proba=0.3), {"score": "score"}),
        (h2o, {}),
        (pycaret, {}),
        (spark_ml, {}),
    ],
)
def test_with_no_threshold_gates_and_page_1_judge_the_decisions(layout, data):
    table = layout(cautious())
    report = api.evaluate(table, CATCHES | {"data": data})
    assert (report.verdict, report.gates[0].estimate.value, report.operating) == ("fail", 0.5, None)
    assert report.candidate.overall["roc_auc"].value == pytest.approx(0.975)
    page = text_of(Renderer(report).html(), "decision")
    assert ("The model's own decisions" in page, "No threshold is set" in page) == (True, False)
    assert api.evaluate(table, report.settings).id == report.id


@pytest.mark.parametrize("layout", [pd.DataFrame, h2o, pycaret])
def test_a_threshold_that_is_set_comes_first(layout):
    report = api.evaluate(layout(cautious()), CATCHES | {"thresholds": [0.5]})
    assert (report.verdict, report.settings.data.predicted) == ("pass", None)


def test_decisions_at_the_usual_threshold_leave_the_report_as_it_is_without_them():
    table = cautious(0.5)
    assert api.evaluate(table).id == api.evaluate(table.drop(columns="prediction")).id


def test_the_decisions_of_another_model_are_not_taken():
    table = cautious().assign(new_proba=np.random.default_rng(0).random(600))
    assert read(table, score="new_proba").test.candidate.predicted is None
    table = table.rename(columns={"new_proba": "new"})
    assert (
        read(table, score="new", settings={"champion": {"score": "score"}}).test.candidate.predicted is None
    )


def test_decisions_in_other_words_are_a_question_only_if_they_matter():
    def worded(cut):
        return (table := cautious(cut)).assign(prediction=np.where(table.prediction, "block", "allow"))

    assert "--threshold" in refusal(worded(0.8))
    assert read(worded(0.5)).test.candidate.predicted is None
    assert read(worded(0.8), settings={"thresholds": [0.8]}).test.candidate.predicted is None


def test_the_champion_is_judged_on_its_own_decisions_too():
    def compared(ours, theirs, **champion):
        theirs.to_csv("old.csv", index=False)
        (gate,) = api.evaluate(ours, NO_WORSE | {"champion": {"source": "old.csv", **champion}}).gates
        return gate.estimate.value, gate.note

    scores = cautious().drop(columns="prediction")
    assert compared(cautious(0.5), cautious()) == (0.5, None)
    assert compared(cautious(), cautious(0.5)) == (-0.5, None)
    assert compared(cautious(), scores) == (-0.5, "champion-threshold-guessed")
    assert compared(cautious(), scores, thresholds={0.5: 0.8}) == (0, None)
    assert compared(cautious(), scores.assign(score=100 * scores.score)) == (None, "no-threshold")
    with pytest.raises(api.ReportgenError, match="the candidate gives none"):
        compared(scores, cautious())


def test_a_recheck_judges_what_was_signed():
    signed = api.render(api.evaluate(cautious(), CATCHES), "own", formats="json")
    assert api.recheck(signed, cautious()[1:]).gates[0].estimate.value == 99 / 199
    assert api.recheck(signed, cautious()[1:].rename(columns={"score": "proba"})).operating is None
    with pytest.raises(api.ReportgenError, match="has only scores"):
        api.recheck(signed, cautious().drop(columns="prediction"))
    at_half = api.render(api.evaluate(cautious(0.5), CATCHES), "cut", formats="json")
    assert api.recheck(at_half, cautious()[1:]).gates[0].estimate.value == 1


def test_many_labels_are_judged_on_those_given():
    table = {
        "labels": [["a"], ["b"], ["a", "b"], []] * 25,
        "p_a": [0.9, 0.1, 0.6, 0.1] * 25,
        "p_b": [0.1, 0.9, 0.6, 0.1] * 25,
        "predicted": [["a"], ["b"], [], []] * 25,
    }
    report = api.evaluate(table, {"gates": {"all": {"metric": "recall_micro", "at_least": 0.9}}})
    assert (report.verdict, report.gates[0].estimate.value) == ("fail", 0.5)
    assert "Not every label has a threshold" not in Renderer(report).html()


@pytest.mark.parametrize("settings", [{}, {"thresholds": [0.3]}])
def test_a_score_of_the_other_class_is_a_question(settings):
    table = cautious().assign(score=1 - cautious().score)
    assert 'that "prediction" flags have the lower scores' in refusal(table, settings=settings)


def many(classes=12, rows=600):
    random = np.random.default_rng(0)
    label = np.arange(rows) % classes
    powers = np.exp(random.normal(size=(rows, classes)) + 2 * np.eye(classes)[label])
    return label, powers / powers.sum(axis=1, keepdims=True)


@pytest.mark.parametrize("order", [sorted(range(12), key=str), [1, 0, *range(2, 12)]])
def test_scores_in_another_order_than_the_classes_are_a_question(order):
    label, score = many()
    table = {"label": label, "probability": score[:, order], "prediction": score.argmax(axis=1)}
    assert "may be in another order" in refusal(table)
    report = api.evaluate(table, classes=list(map(str, order)))
    assert report.candidate.overall["accuracy"].value == pytest.approx((score.argmax(axis=1) == label).mean())


def test_decisions_that_favour_a_costly_class_are_judged():
    label, score = many(3)
    decided = np.where(score[:, 2] > 0.05, 2, score.argmax(axis=1))
    table = {"label": label, "probability": score, "prediction": decided}
    for data in ({}, {"score": "probability"}):
        assert read(table, **data).test.candidate.predicted.tolist() == decided.tolist()
    assert "decisions-inferred" in codes(read(table, score="probability"))
    assert len(read(table, {"tuning": {"label": label, "probability": score}}).tuning.label) == 600
