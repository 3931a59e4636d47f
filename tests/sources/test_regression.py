"""Reading predicted numbers."""

from datetime import timedelta

import numpy as np
import pandas as pd
import pytest

from reportgen import evaluate
from tests.command.running import reportgen
from tests.sources.reading import codes, read, refusal

ACTUAL, PREDICTED = [10.5, 20.0, 40.0, 50.0], [11.5, 18.0, 40.0, 55.0]
FOUR = {"id": [1, 2, 3, 4], "y": ACTUAL, "pred": PREDICTED}
RANGES = {"lo": [9, 17, 38, 50], "hi": [12, 19, 44, 56]}
INTERVAL = {"low": "lo", "high": "hi", "level": 0.9}
TASK = {"task": "regression"}


@pytest.mark.parametrize(
    ("label", "predicted"),
    [
        ("y_true", "y_pred"),
        ("actual", "forecast"),
        ("price", "predicted_price"),
        ("actual_price", "pred_price"),
        ("truth", ".pred"),
        ("target", "prediction_label"),
    ],
)
def test_the_task_and_the_columns_are_inferred_and_said(label, predicted):
    inputs = read({"size": [1.5, 2, 3, 4], predicted: PREDICTED, label: ACTUAL})
    assert (inputs.test.label.tolist(), inputs.test.candidate.predicted.tolist()) == (ACTUAL, PREDICTED)
    assert (inputs.settings.task, inputs.settings.data.predicted) == ("regression", predicted)
    assert {"task-inferred", "label-inferred"} <= codes(inputs)


def test_small_whole_numbers_do_not_overflow():
    table = pd.DataFrame({"y": [10, 200, 50, 0], "pred": [30, 100, 50, 16]}, dtype=np.uint8)
    found = evaluate(table, TASK).candidate.overall
    assert [found[key].value for key in ("mae", "rmse", "bias")] == pytest.approx([34, 51.6139516, -16])


def test_prediction_intervals_make_the_task_plain():
    test = read({"y": [1, 2, 2, 1], "pred": [1, 2, 1, 1]} | RANGES, interval=INTERVAL).test
    assert (test.task, test.candidate.interval[1].tolist()) == ("regression", [17, 19])


@pytest.mark.parametrize(
    ("changed", "data", "says"),
    [
        ({"y": [1.5, None, 3, 4]}, {}, "row 2: the value is missing"),
        ({"pred": ["1", "2", "many", "4"]}, {}, 'row 3: "many" is not a finite number'),
        ({"pred": [1, 2, 3, np.inf]}, {}, "is infinite"),
        ({"pred": [1, 2, 3, 1e300]}, {}, "too large to measure"),
        ({"y": [1, 2, 3, 2**60 + 1]}, {}, "too many digits"),
        ({"y": [timedelta(minutes=n) for n in range(4)]}, {}, "is a time"),
        ({"y_hat": PREDICTED}, {}, 'could be "pred" or "y_hat"'),
        ({}, {"label": "y", "predicted": "y"}, "both the true label and the model's output"),
        ({}, {"score": "id", "predicted": "pred"}, "one number a case"),
        ({}, {"positive": "1"}, "data.positive: this is for classifiers"),
        (RANGES | {"hi": [12, 16, 44, 56]}, {"interval": INTERVAL}, 'is above "hi"'),
        ({}, {"interval": INTERVAL}, 'data.interval.low: no column "lo"'),
    ],
)
def test_bad_input_is_refused(changed, data, says):
    assert says in refusal(FOUR | changed, settings=TASK, **data)


def test_dropped_rows_with_a_label_count_against_the_model():
    table = {"y": [*ACTUAL, None, 7.5, 8.5, -999], "pred": [*PREDICTED, 1, None, 8, 1]}
    ranges = {"lo": [0] * 6 + [None, 0], "hi": [99] * 8}
    inputs = read(table | ranges, missing="drop", ignore_labels=["-999"], interval=INTERVAL)
    assert (inputs.test.label.tolist(), inputs.unscored.label.tolist()) == (ACTUAL, [7.5, 8.5])


def test_a_champion_is_joined_on_the_id_and_must_have_the_same_labels():
    def theirs(labels):
        return {"champion": {"id": [4, 3, 2, 1], "y": labels, "forecast": [4.0, 3, 2, 1]}}

    ours = FOUR | {"y": [0.1, 0.2, 0.3, 0.4]}
    test = read(ours, theirs(np.float32([0.4, 0.3, 0.2, 0.1]))).test
    assert test.outputs["champion"].predicted.tolist() == [1, 2, 3, 4]
    assert "is not the candidate's label" in refusal(ours, theirs([0.4, 0.3, 0.25, 0.1]))


def test_labels_may_come_from_another_table():
    labels = {"labels": {"id": [4, 3, 2, 1], "y": ACTUAL[::-1]}}
    test = read({"id": FOUR["id"], "y": PREDICTED}, labels).test
    assert (test.label.tolist(), test.candidate.predicted.tolist()) == (ACTUAL, PREDICTED)


def test_the_hash_of_the_cases_follows_every_digit_of_a_label_but_not_the_order():
    def hashed(ids, labels):
        return read({"id": ids, "y": labels, "pred": [1, 2, 3]}, id="id").test.cases_sha256

    assert hashed([1, 2, 3], [0.1, 0.2, -0.3]) == hashed([3, 1, 2], [-0.3, 0.1, 0.2])
    assert hashed([1, 2, 3], [0.1, 0.2, -0.3]) != hashed([1, 2, 3], [0.2, 0.1, -0.3])


def test_init_writes_settings_that_run_with_every_line_in_use(tmp_path):
    pd.DataFrame(FOUR | {"shop": list("aabb")}).to_csv(tmp_path / "p.csv", index=False)
    assert reportgen("init", "p.csv").code == 0
    written = (tmp_path / "reportgen.yaml").read_text()
    for key in ("tolerance", "gates", "  good_enough"):
        written = written.replace(f"# {key}:", f"{key}:")
    (tmp_path / "reportgen.yaml").write_text(written)
    report = evaluate(None, "reportgen.yaml")
    assert (report.gates[0].metric, report.candidate.overall["within_tolerance"].value) == ("r2", 1)
