"""Whatever the model said is used, or the report says why not."""

import numpy as np
import pytest

from reportgen.sources.report_inputs import inputs_from
from tests.sources.reading import FIVE, SCORE, assert_five, codes, opened, read, refusal, values_of

Y, SAID = FIVE["y"], [1, 1, 0, 0, 0]
OTHER, SURE = [0.1, 0.4, 0.6, 0.7, 0.9], [0.9, 0.6, 0.6, 0.7, 0.9]


def answers(test):
    return [test.classes[int(at)] for at in test.candidate.predicted]


def test_predicted_labels_are_kept_beside_a_score():
    inputs = read(FIVE | {"d": [1, 0, 1, 0, 0]}, score="score", predicted="d")
    assert_five(inputs)
    assert answers(inputs.test) == [*"10100"]
    several = read({"y": [*"abc"], "d": [*"abb"], "s": [0.9, 0.5, 0.4]}, score="s", predicted="d")
    assert answers(several.test) == [*"abb"]
    assert values_of(several, "score-unused") == {"column": "s"}


@pytest.mark.parametrize(
    "name",
    ["Probability_Malignant", "predicted_scores", "scored.probability", "modelScore", "Churn Probability"],
)
@pytest.mark.parametrize("more", [{}, {"Predicted": SAID}])
def test_a_score_is_found_by_its_words(name, more):
    assert_five(read({"Actual": Y, name: SCORE, **more}))


def test_the_models_answers_show_which_score_is_its_own():
    table = {"Actual": Y, "Predicted": SAID, "Probability_Benign": OTHER, "Probability_Malignant": SCORE}
    assert_five(read(table))
    del table["Predicted"]
    assert "could be" in refusal(table)
    inputs = read({"y": Y, "pred": SAID, "credit_score": [0.3, 0.9, 0.5, 0.1, 0.7]})
    assert inputs.test.candidate.score is None
    assert values_of(inputs, "outputs-unused") == {"column": "credit_score"}
    assert "--score" in refusal({"y": Y, "credit_score": SCORE})
    assert "--score" in refusal({"y": Y, "prob_0": OTHER})
    assert values_of(read(FIVE | {"y_pred": SAID}), "outputs-unused") == {"column": "y_pred"}


PETS = {
    "cat": [0.7, 0.1, 0.1, 0.3],
    "dog": [0.1, 0.7, 0.1, 0.05],
    "fox": [0.1, 0.1, 0.7, 0.05],
    "owl": [0.1, 0.1, 0.1, 0.6],
}
TRUTH = ["cat", "dog", "fox", "cat"]


@pytest.mark.parametrize("template", ["prob_{}", "{}_score", "{}", "logit_{}"])
def test_a_class_with_no_test_case_keeps_its_score(template):
    columns = PETS | ({} if "logit" in template else {"max": [0.7, 0.7, 0.7, 0.6]})
    test = read({"truth": TRUTH} | {template.format(name): one for name, one in columns.items()}).test
    assert test.classes == tuple(PETS)
    assert answers(test) == ["cat", "dog", "fox", "owl"]


def test_a_raw_score_that_may_be_a_class_is_a_question():
    table = {"truth": TRUTH} | {f"score_{name}": np.log(one) for name, one in PETS.items()}
    assert '"score_owl" could hold the score of a class' in refusal(table)
    assert answers(read(table, classes=[*PETS]).test)[-1] == "owl"


def test_an_assumed_order_is_stated_and_an_unclear_one_is_asked():
    scores = [[0.8, 0.1, 0.1], [0.1, 0.8, 0.1]]
    assert values_of(read({"y": [0, 2], "scores": scores}), "class-order-assumed")["order"] == "0, 1, 2"
    assert "data.classes" in refusal({"y": [1, 2], "scores": scores})
    inputs = read({"y": [1, 2], "scores": scores}, classes=[1, 2, 3])
    assert answers(inputs.test) == ["1", "2"]
    assert "class-order-assumed" not in codes(inputs)


@pytest.mark.parametrize("scale", [None, "probability"])
def test_only_rounding_is_clipped(scale):
    inputs = read({"y": Y, "score": [1.00001, 0.6, 0.4, 0.3, -1e-7]}, scale=scale)
    assert inputs.test.candidate.score.tolist() == [1, 0.6, 0.4, 0.3, 0]
    assert inputs.test.candidate.scale == "probability"
    assert "scores-clipped" in codes(inputs)


@pytest.mark.parametrize("scores", [[1.01, 0.2], [0.9, -0.01], [2e-5, -1e-5]])
def test_other_scores_past_the_range_stay_raw(scores):
    output = read({"y": [1, 0], "score": scores}).test.candidate
    assert (output.scale, output.score.tolist()) == ("raw", scores)


def test_logits_are_known_by_name():
    table = {"true": [1, 0], "logit_0": [1, 5], "logit_1": [4, 3]}
    output = read(table).test.candidate
    assert (output.scale, output.score.tolist()) == ("logit", [3, -2])
    assert read(table | {"prob": [0.9, 0.1]}).test.candidate.score.tolist() == [0.9, 0.1]


def test_a_declared_confidence():
    table = {"id": range(5), "y": Y, "guess": SAID, "sure": SURE}
    inputs = read(table, {"champion": table}, predicted="guess", score="sure", scale="confidence")
    assert_five(inputs)
    assert inputs.test.outputs["champion"].score.tolist() == SCORE
    assert_five(inputs_from(inputs.settings, opened(table, inputs.settings, {"champion": table})))
    assert_five(read({"y": Y, "pred": SAID, "confidence": SURE}, scale="confidence"))
    assert "data.predicted" in refusal(table, score="sure", scale="confidence")
    assert "not a confidence" in refusal(
        table | {"sure": [90] * 5}, predicted="guess", score="sure", scale="confidence"
    )


WEKA = "=== Predictions on test data ===\n\ninst#,actual,predicted,error,{}\n"
WEKA_ROWS = ["1,2:yes,2:yes,,", "2,1:no,2:yes,+,", "3,2:yes,1:no,+,", "4,1:no,1:no,,", "5,1:no,1:no,,"]


@pytest.mark.parametrize(
    ("header", "cells"),
    [("prediction", SURE), ("distribution,", ["0.1,*0.9", "0.4,*0.6", "*0.6,0.4", "*0.7,0.3", "*0.9,0.1"])],
)
def test_weka(save, header, cells):
    text = WEKA.format(header) + "".join(f"{row}{cell}\n" for row, cell in zip(WEKA_ROWS, cells, strict=True))
    assert_five(read(save(text + "\n"), positive="2:yes"))


def test_full_width_digits():
    table = {
        "y": [*"１０1０0"],
        "score": ["０．９", "６０％", "0.4", "．３", "0.1"],
        "on": ["２０２６－０３－３１"] * 5,
    }
    inputs = read(table, date="on")
    assert_five(inputs)
    assert str(inputs.period[0]) == "2026-03-31"
    assert "not a finite number" in refusal({"y": [1, 0], "score": ["１０²", "1"]})


@pytest.mark.parametrize("spell", [int, str])
def test_large_whole_scores_do_not_merge_unseen(spell):
    assert "too large to be told" in refusal(
        {"y": [1, 0], "score": [spell(2**53 + 1), spell(2**53)]}, score="score"
    )
    assert read({"y": [1, 0], "score": [spell(2**60), spell(2**53)]}).test.candidate.score[0] == 2**60


@pytest.mark.parametrize("rows", [6, 90_000])
def test_one_class_in_double_precision_keeps_its_digits_among_others_in_single(rows):
    single, double = np.full(rows, 0.25, np.float32), np.full(rows, 0.5 + 1e-12)
    table = {"y": np.arange(rows) % 3, "prob_0": single, "prob_1": double, "prob_2": single}
    assert read(table).test.candidate.score[-1].tolist() == [0.25, 0.5 + 1e-12, 0.25]
    assert read(table | {"prob_1": 2 * single}).test.candidate.score.dtype == np.float32


@pytest.mark.parametrize(("cell", "problem"), [(np.nan, "missing"), (np.inf, "infinite")])
def test_a_bad_score_far_down_among_the_classes_is_named(cell, problem):
    score = np.random.default_rng(0).dirichlet(np.ones(3), 90_000)
    score[80_000, 2] = cell
    table = {"label": np.arange(90_000) % 3, **{f"prob_{n}": score[:, n] for n in range(3)}}
    assert all(part in refusal(table) for part in ("prob_2", "row 80001", problem))
