import numpy as np
import pyarrow as pa
import pytest

from reportgen.errors import ReportgenError
from reportgen.settings.load import load_settings
from reportgen.sources.report_inputs import inputs_from
from reportgen.sources.starter_settings import starter_settings
from reportgen.workflows.plan import supported_floor
from tests.sources.reading import FIVE, SCORE, assert_five, codes, opened, read, refusal

Y = FIVE["y"]
OTHER = [0.1, 0.4, 0.6, 0.7, 0.9]
SAID = [1, 1, 0, 0, 0]
CONFIDENCE = [0.9, 0.6, 0.6, 0.7, 0.9]
WORDS = ["bad" if y else "good" for y in Y]
PAIRS = [list(pair) for pair in zip(OTHER, SCORE, strict=True)]
THREE = [[0.7, 0.2, 0.1], [0.0, 1.0, 0.0], [0.5, 0.1, 0.4]]
SIZES = ["low", "mid", "high"]


def _dense(values):
    return {"type": 1, "size": None, "indices": None, "values": values}


LAYOUTS = {
    "scikit-learn": ({"y_true": Y, "y_pred": SAID, "Y Score": SCORE}, {}),
    "named after the label": ({"is_fraud": Y, "is_weekend": SAID, "p_fraud": SCORE}, {}),
    "scores called predictions": ({"target": Y, "prediction": SCORE}, {}),
    "PyCaret": ({"y": Y, "prediction_label": SAID, "prediction_score": CONFIDENCE}, {}),
    "PyCaret raw": (
        {"y": Y, "prediction_label": SAID, "prediction_score_0": OTHER, "prediction_score_1": SCORE},
        {},
    ),
    "Hugging Face": (
        {"y": Y, "label": [f"LABEL_{one}" for one in SAID], "score": CONFIDENCE},
        {"label": "y"},
    ),
    "PyCaret 2, as P(positive)": ({"y": Y, "Label": SAID, "Score": SCORE}, {"label": "y"}),
    "H2O": ({"y": Y, "predict": SAID, "p0": OTHER, "p1": SCORE}, {}),
    "AutoGluon": ({"y": Y, "0": OTHER, "1": SCORE}, {}),
    "tidymodels": (
        {
            "truth": WORDS,
            ".pred_class": [("good", "bad")[said] for said in SAID],
            ".pred_bad": SCORE,
            ".pred_good": OTHER,
        },
        {"positive": "bad"},
    ),
    "Spark ML": (
        {"label": Y, "rawPrediction": PAIRS, "probability": list(map(_dense, PAIRS)), "prediction": SAID},
        {},
    ),
    "DataRobot": (
        {
            "risk": WORDS,
            "risk_bad_PREDICTION": SCORE,
            "risk_good_PREDICTION": OTHER,
            "risk_PREDICTION": WORDS,
            "THRESHOLD": [0.35] * 5,
            "POSITIVE_CLASS": ["bad"] * 5,
        },
        {},
    ),
    "BigQuery ML": (
        {"y": Y, "predicted_y_probs": [[{"label": 1, "prob": p}, {"label": 0, "prob": q}] for q, p in PAIRS]},
        {},
    ),
    "Ludwig": ({"y": Y, "y_predictions": SAID, "y_probability": CONFIDENCE}, {}),
    "Ludwig per class": (
        {"y": Y, "y_probability": CONFIDENCE, "y_probabilities_False": OTHER, "y_probabilities_True": SCORE},
        {},
    ),
}


@pytest.mark.parametrize("tool", LAYOUTS)
def test_a_layout_is_recognised_and_its_settings_repeat_it(tool):
    table, data = LAYOUTS[tool]
    inputs = read(table, **data)
    assert_five(inputs)
    assert inputs.test.candidate.predicted is None
    assert "output-inferred" in codes(inputs)
    again = inputs_from(inputs.settings, opened(table, inputs.settings))
    assert_five(again)
    assert again.settings == inputs.settings
    assert "output-inferred" not in codes(again)


def test_datarobot_states_its_threshold():
    table = LAYOUTS["DataRobot"][0]
    assert read(table).settings.thresholds == {"0.35": 0.35}
    assert read(table, settings={"thresholds": [0.5]}).settings.thresholds == {"0.5": 0.5}


def test_a_confidence_is_converted_if_known_and_suspected_if_not():
    assert "confidence-converted" in codes(read(LAYOUTS["PyCaret"][0], score="prediction_score"))
    assert "confidence-suspected" in codes(read({"y": Y, "sure": CONFIDENCE}, score="sure"))
    assert "confidence-suspected" not in codes(read(FIVE))
    several = read({"y": SIZES, "prediction_label": SIZES, "prediction_score": [0.4, 0.9, 0.5]})
    assert several.test.candidate.score is None


def test_two_readings_stop():
    assert '"y" or "target"' in refusal(FIVE | {"target": Y})
    assert '"score" or "prob"' in refusal(FIVE | {"prob": OTHER})
    assert "--label" in refusal({"a": Y, "score": SCORE})
    assert 'mean "score"' in refusal(FIVE, score="scoer")
    assert "both the true label" in refusal(FIVE, label="y", predicted="y")
    assert_five(read(FIVE | {"prob": OTHER}, settings={"champion": {"score": "prob"}}))


@pytest.mark.parametrize(
    ("columns", "data"),
    [
        (dict(zip(SIZES, np.transpose(THREE), strict=True)), {}),
        (
            dict(zip("abc", np.transpose(THREE), strict=True)),
            {"score": {"high": "c", "low": "a", "mid": "b"}},
        ),
        ({"probs": THREE}, {"classes": SIZES}),
        ({"probs": np.array(THREE)}, {"classes": SIZES}),
        ({"probs": [str(row) for row in np.array(THREE)]}, {"classes": SIZES}),
        ({"probs": [dict(zip(SIZES, row, strict=True)) for row in THREE]}, {}),
        (
            {
                "probs": pa.array(
                    [list(zip(SIZES, row, strict=True)) for row in THREE], pa.map_(pa.string(), pa.float64())
                )
            },
            {},
        ),
        (
            {
                "probs": [
                    _dense(THREE[0]),
                    {"type": 0, "size": 3, "indices": [1], "values": [1.0]},
                    _dense(THREE[2]),
                ]
            },
            {"classes": SIZES},
        ),
    ],
)
def test_multiclass_scores_are_matched_by_name(columns, data):
    test = read({"y": SIZES, **columns}, **data).test
    assert [test.classes[at] for at in test.label] == SIZES
    assert [test.classes[at] for at in test.candidate.predicted] == ["low", "mid", "low"]
    assert test.candidate.score[:, [test.classes.index(name) for name in SIZES]].tolist() == THREE


def test_a_vector_needs_an_order_unless_labels_are_its_positions():
    assert read({"y": [2, 0, 2], "probs": THREE}).test.classes == ("0", "1", "2")
    assert "data.classes" in refusal({"y": SIZES, "probs": THREE})
    assert "data.classes" in refusal({"y": [1, 2, 3], "probs": THREE})
    assert 'row 3: "high" is not one' in refusal({"y": SIZES, "probs": THREE}, classes=["low", "mid", "top"])
    assert "differ in length" in refusal({"y": [0, 1], "probs": [[0.5, 0.5], [1.0]]})
    assert "missing" in refusal({"y": [0, 1], "probs": [[0.5, 0.5], None]})


def test_probabilities_that_do_not_sum_to_one():
    table = {"y": [0, 1, 2], "probs": [[0.33, 0.33, 0.33], [0.9, 0.9, 0.1], THREE[0]]}
    inputs = read(table)
    assert inputs.test.candidate.scale == "raw"
    assert "scores-do-not-sum-to-one" in codes(inputs)
    assert "row 2: the probabilities of the classes sum to 1.9" in refusal(table, scale="probability")


def test_two_logits_become_their_difference():
    inputs = read({"y": [1, 0], "scores": [[5.0, 7.0], [9.0, 8.0]]}, scale="logit")
    assert inputs.test.candidate.score.tolist() == [2, -1]
    assert "scores-subtracted" in codes(inputs)


@pytest.mark.parametrize(
    "text",
    [
        "y,score,region\n1,0.9,a\n0,0.6,b\n1,0.4,a\n0,0.3,b\n0,0.1,b\n",
        'no: #,"a""\x85b",n\nchurn,0.9,1\nstay,0.6,2\nchurn,0.4,3\nstay,0.3,4\nstay,0.1,5\n',
        "truth,.pred_bad,.pred_good\n"
        + "".join(f"{y},{p},{q}\n" for y, (q, p) in zip(WORDS, PAIRS, strict=True)),
    ],
)
def test_the_starter_runs_as_it_is(save, text):
    table = opened(save(text))
    settings = load_settings(save(starter_settings(table, "p.csv", supported_floor), "settings.yaml"), {})
    assert_five(inputs_from(settings, opened(settings.data.source, settings)))


def test_the_starter_guesses_no_positive_class_if_the_scores_name_a_third():
    table = {"label": ["low", "mid", "low"], **dict(zip(SIZES, np.transpose(THREE), strict=True))}
    written = starter_settings(opened(table), "p.csv", supported_floor)
    assert ("positive:" in written, '"high"' in written) == (False, True)


def test_the_starter_marks_guesses():
    guessed = starter_settings(opened({"a": WORDS, "b": SCORE}), "p.csv", supported_floor)
    assert guessed.count("A GUESS") == 3
    sizes = {"size": SIZES, **dict(zip(SIZES, np.transpose(THREE), strict=True))}
    assert '\n  label: "size"' in starter_settings(opened(sizes), "p.csv", supported_floor)


@pytest.mark.parametrize(
    ("more", "cause"), [({"target": Y}, "could be"), ({"y": [1, 0, 1, 0, None]}, "missing")]
)
def test_a_starter_that_would_not_run_is_refused(more, cause):
    with pytest.raises(ReportgenError, match=f"(?s){cause}.*No settings were written"):
        starter_settings(opened(FIVE | more), "p.csv", supported_floor)
