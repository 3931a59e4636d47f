import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import make_multilabel_classification
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.multioutput import MultiOutputClassifier

from reportgen import ReportgenError, evaluate, log_predictions

pytestmark = pytest.mark.xdist_group("mlflow")

NAMES = ["spam", "abuse"]
MARKS = np.array([[1, 0], [1, 1], [0, 1], [0, 0]])
LISTS = [["spam"], ["spam", "abuse"], ["abuse"], []]
SCORES = np.array([[0.9, 0.2], [0.8, 0.4], [0.6, 0.7], [0.1, 0.1]])


@pytest.mark.parametrize(
    "arguments",
    [
        {"labels": sparse.csr_matrix(MARKS), "scores": SCORES, "classes": NAMES},
        {"labels": LISTS, "scores": SCORES, "classes": NAMES},
        {"labels": LISTS, "scores": pd.DataFrame(SCORES, columns=NAMES)},
        {"labels": pd.DataFrame(MARKS, columns=NAMES), "predicted": SCORES >= 0.5},
        {"labels": LISTS, "predicted": [{"spam"}, {"spam"}, {"spam", "abuse"}, set()]},
    ],
)
def test_each_label_keeps_its_name(store, arguments):
    report = evaluate(log_predictions(**arguments, run_id=store.run()))
    recalls = {
        name: each.figures(report.operating)["recall"].value
        for name, each in report.candidate.classes.items()
    }
    assert recalls == {"spam": 1, "abuse": 0.5}


def test_what_scikit_learn_gives_beside_a_champion_logged_in_another_order(store):
    rows, marks = make_multilabel_classification(200, n_classes=3, random_state=0)
    model, more = MultiOutputClassifier(LogisticRegression()).fit(rows, marks), {"ids": np.arange(200)}
    ours = log_predictions(marks, model.predict_proba(rows), classes="abc", **more, run_id=store.run())
    theirs = log_predictions(
        marks[:, ::-1], model.predict_proba(rows)[::-1], classes="cba", **more, run_id=store.run()
    )
    report = evaluate(ours, champion=theirs)
    expected = f1_score(marks, model.predict(rows), average="macro")
    assert report.candidate.at["0.5"]["f1_macro"].value == pytest.approx(expected)
    assert report.comparison.champion == report.candidate


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        ({"labels": LISTS, "scores": SCORES}, "Pass classes="),
        ({"labels": MARKS, "scores": SCORES, "classes": "abc"}, "values a row"),
        ({"labels": MARKS, "scores": SCORES[:, 0]}, "one score cannot rank"),
        ({"labels": np.eye(2), "scores": SCORES[:2]}, 'task="multilabel"'),
    ],
)
def test_mistakes_are_refused_before_anything_is_logged(arguments, says):
    with pytest.raises(ReportgenError, match=says):
        log_predictions(**arguments)
