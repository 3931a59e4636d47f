"""The column that is taken for the truth is the truth, or the user is asked."""

import numpy as np
import pytest

from tests.sources.reading import FIVE, SCORE, assert_five, read, refusal

Y, SAID = FIVE["y"], [1, 1, 0, 0, 0]


@pytest.mark.parametrize("name", ["true", "Actual_Churn", "groundtruth", "ground truth", "trueLabel"])
def test_the_truth_is_found_by_its_words(name):
    inputs = read({name: Y, "score": SCORE})
    assert_five(inputs)
    assert inputs.settings.data.label == name


@pytest.mark.parametrize("name", ["y_pred", "prediction", "predicted_label", "pred_class"])
def test_a_name_that_says_prediction_is_never_the_truth(name):
    assert "holds the true label" in refusal({name: SAID, f"{name}_proba": SCORE})


@pytest.mark.parametrize("name", ["groundtruth", "actual", "y_true"])
def test_two_plausible_truths_are_a_question(name):
    table = {name: Y, "label": SAID, "probability": SCORE}
    said = refusal(table)
    assert all(part in said for part in ("could be", f'"{name}"', '"label"', "--label"))
    assert_five(read(table, label=name, score="probability"))


def test_an_input_that_is_called_actual_is_no_rival():
    assert_five(read(FIVE | {"actual_price": [1.5, 20.25, 3.5, 47.1, 5.9]}))


def test_a_label_that_follows_from_the_score_is_a_question_unless_it_is_named():
    score = np.linspace(0.01, 0.99, 40)
    table = {"label": (score > 0.5).astype(int), "score": score}
    assert "the model's own answer" in refusal(table)
    assert read(table, label="label").test.label.sum() == 20


def test_one_hot_truth_in_columns_or_in_a_list():
    marks, scores = np.eye(3, dtype=int)[[0, 1, 2, 2]], np.full((4, 3), 1 / 3)
    in_columns = {f"true_{name}": marks[:, at] for at, name in enumerate("abc")}
    test = read(in_columns | {f"prob_{name}": scores[:, 0] for name in "abc"}).test
    assert [test.classes[at] for at in test.label] == [*"abcc"]
    assert read({"y": marks.tolist(), "s": scores.tolist()}, label="y", score="s").test.label.tolist() == [
        0,
        1,
        2,
        2,
    ]


def test_one_message_asks_for_all_that_is_missing_and_nothing_that_was_given():
    table = {"a": Y, "b": SCORE, "c": SCORE}
    assert all(flag in refusal(table) for flag in ("--label", "--score"))
    assert "--label" not in refusal(table, label="a")
    assert "--score" not in refusal(table, score="b")


@pytest.mark.parametrize("text", ["1,0.9\n0,0.6\n1,0.4\n", "cat,dog\ndog,dog\ncat,cat\n"])
def test_a_file_with_no_header_is_told_so(text, tmp_path):
    (tmp_path / "p.csv").write_text(text)
    assert "has no header row" in refusal(str(tmp_path / "p.csv"))
