"""Labels that mark a gap, and answers that are no class."""

import numpy as np
import pytest
from sklearn import metrics

import reportgen as api
from reportgen.rendering.renderer import Renderer
from tests.rendering.reading import text_of
from tests.sources.reading import codes, read, refusal

COLOURS = ["blue", "green", "red"]


@pytest.mark.parametrize(
    "output",
    [
        {"prediction": [0, 1, 1, 0]},
        {"score": [0.1, 0.9, 0.8, 0.3]},
        {"p_0": [0.9, 0.1, 0.2, 0.7], "p_1": [0.1, 0.9, 0.8, 0.3]},
    ],
)
def test_minus_one_that_is_never_predicted_is_a_question(output):
    table = {"label": [0, 1, -1, 1], **output}
    assert "data.ignore_labels=[-1]" in refusal(table)
    assert read(table, ignore_labels=[-1]).test.label.tolist() == [False, True, True]


def test_minus_one_is_a_class_if_it_is_predicted_listed_or_one_of_two():
    three = ("-1", "0", "1")
    assert read({"label": [0, 1, -1], "prediction": [0, -1, 1]}).test.classes == three
    assert read({"label": [0, 1, -1], "prediction": [0, 1, 1]}, classes=three).test.classes == three
    assert read({"label": [1, -1], "prediction": [1, 1]}).test.classes == ("-1", "1")


def invented(rows=600):
    random = np.random.default_rng(0)
    label = random.choice(COLOURS, rows)
    answer = np.where(random.random(rows) < 0.8, label, random.choice(COLOURS, rows)).astype(object)
    stray = random.random(rows) < 0.1
    answer[stray] = random.choice(["PARSE_ERROR", "navy I think", "[?]"], stray.sum())
    return {"label": label, "prediction": answer, "w": random.uniform(0.5, 2, rows)}


@pytest.mark.parametrize("data", [{}, {"classes": COLOURS}, {"weight": "w"}])
def test_an_invented_answer_is_an_error_and_no_class(data):
    table = invented()
    report = api.evaluate(table, {"data": data})
    answers = np.where(np.isin(table["prediction"], COLOURS), table["prediction"], "no class")
    sides, weights = (table["label"], answers), {"sample_weight": table.get(data.get("weight"))}
    expected = {
        "accuracy": metrics.accuracy_score(*sides, **weights),
        "mcc": metrics.matthews_corrcoef(*sides, **weights),
        "kappa": metrics.cohen_kappa_score(*sides, **weights),
    } | {
        f"{key}_{average}": getattr(metrics, f"{key}_score")(
            *sides, labels=COLOURS, average=average, **weights
        )
        for key in ("precision", "recall", "f1")
        for average in ("macro", "weighted", "micro")
    }
    assert {key: report.candidate.overall[key].value for key in expected} == pytest.approx(expected)
    assert report.data.classes == tuple(COLOURS)
    assert "unknown-class-predicted" in codes(report)
    assert "Invalid" in text_of(Renderer(report).html())


def test_the_interval_of_an_average_with_invented_answers_agrees_with_a_bootstrap():
    table, random = invented(), np.random.default_rng(1)
    found = api.evaluate(table).candidate.overall["f1_macro"]
    label, answer = np.unique([table["label"], table["prediction"].astype(str)], return_inverse=True)[
        1
    ].reshape(2, -1)
    draws = [
        metrics.f1_score(label[rows], answer[rows], labels=np.unique(label), average="macro")
        for rows in random.integers(0, 600, (300, 600))
    ]
    assert found.high - found.low == pytest.approx(2 * 1.96 * np.std(draws), rel=0.15)


def test_invented_answers_beside_scores_and_past_the_limit_on_classes():
    label = np.arange(9000) % 3
    answer = [f"say {row}" if row < 3000 else str(one) for row, one in enumerate(label)]
    table = {"label": label, "prediction": answer, "probability": 0.1 + 0.7 * np.eye(3)[label]}
    report = api.evaluate(
        table, {"abstain_below": 0.7, "data": {"predicted": "prediction", "score": "probability"}}
    )
    assert report.candidate.overall["accuracy_answered"].value == pytest.approx(2 / 3)
    assert report.profile.outputs[-1].shares == pytest.approx([1 / 3] * 3)


@pytest.mark.parametrize("settings", [{}, {"task": "binary"}, {"data": {"positive": "yes"}}])
@pytest.mark.parametrize(
    ("answers", "counts"),
    [(["yes", "PARSE_ERROR", "no", "maybe"], [1, 1, 1, 1]), (["yes", "yes", "ERROR", "yes"], [2, 0, 2, 0])],
)
def test_a_yes_or_no_task_counts_other_answers_as_errors(settings, answers, counts):
    report = api.evaluate({"label": ["yes", "yes", "no", "no"], "prediction": answers}, settings)
    assert [report.candidate.overall[key].value for key in ("tp", "fn", "fp", "tn")] == counts


def test_scores_among_which_one_failed_are_not_taken_for_answers():
    table = {"label": [0, 1, 0, 1, 1, 0], "prediction": ["0", "1", "0.2", "0.7", "0.9", "ERROR"]}
    assert "is not a class" in refusal(
        table | {"prediction": [*table["prediction"][:-1], "0.4"]}, predicted="prediction"
    )
    assert "is not a class" in refusal(table)
