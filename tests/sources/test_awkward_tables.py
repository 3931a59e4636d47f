"""Sound tables that look odd, and odd values that must be named."""

import json

import pytest

import reportgen as api
from reportgen.sources.formats.compression import MAX_ROW_BYTES
from tests.sources.reading import FIVE, assert_five, read, refusal

MERCHANTS = "merchant,y,score,amount\nShell,1,0.9,5\nEsso,0,0.6,8\nAral,1,0.4,2\nAvia,0,0.3,9\n"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("p.jsonl", '{"y_true": 1.5, "y_pred": [1.0]}\n{"y_true": -2.5, "y_pred": [-2.0]}'),
        ("p.jsonl", '{"y_true": [1.5], "y_pred": [[1.0]]}\n{"y_true": [-2.5], "y_pred": [[-2.0]]}'),
        ("p.csv", "y_true,y_pred\n[1.5],[1.]\n[-2.5],[-2.]\n"),
        ("p.csv", "y_true;y_pred\n1,5;1\n-2,5;-2\n"),
        ("p.csv", "y_true,y_pred\n1.5,1\n-2.5,-2\n"),
    ],
)
def test_amounts_in_lists_of_one_or_with_a_decimal_comma(save, name, text):
    test = read(save(text, name)).test
    assert (test.task, test.label.tolist(), test.candidate.predicted.tolist()) == (
        "regression",
        [1.5, -2.5],
        [1, -2],
    )


def test_a_classifier_s_outputs_in_lists_of_one():
    assert_five(read({"y": FIVE["y"], "y_pred": [[one] for one in FIVE["score"]]}))
    for answers in ([[1], [0], [0]], ["[1]", "[0]", "[0]"], [["yes"], ["no"], ["no"]]):
        assert read({"y": [1, 0, 1], "y_pred": answers}).test.candidate.predicted.tolist() == [
            True,
            False,
            False,
        ]
    assert "missing" in refusal({"y_true": [1.5, 2.5, 3.5], "y_pred": [[1.0], None, [3.0]]})
    assert "y_pred" in refusal({"y_true": [1.5, 2.5, 3.5], "y_pred": [[1.0], [2.0, 2.1], [3.0]]})


def test_a_merchant_called_total_is_a_case(save):
    assert_five(read(save(f"{MERCHANTS}Total,0,0.1,7\n")))


@pytest.mark.parametrize(
    "row", ["Total,2,2.2,24", "Total,0,0.1,24", "Total,0.5,0.55,6", "Total,0,0.1,", "Grand Total,0,0.1,7"]
)
def test_a_row_of_totals_is_no_case(save, row):
    assert 'row 6, column "merchant"' in refusal(save(f"{MERCHANTS}{row}\n"), missing="drop")


def test_listed_classes_that_differ_by_a_closing_zero(save):
    text, classes = "label,prediction\n4.0,4.0\n4.00,4.0\n4.2,4.00\n", ["4.0", "4.00", "4.2"]
    test = read(save(text), classes=classes).test
    assert (test.label.tolist(), test.candidate.predicted.tolist()) == ([0, 1, 2], [0, 0, 1])
    assert 'row 5: "4" is not one of the classes' in refusal(save(f"{text}4,4.2\n"), classes=classes)


@pytest.mark.parametrize("inside", ["\t", ";", "|", ";score;"])
def test_a_delimiter_inside_a_quoted_name(save, inside):
    path = save(f'"seen{inside}kg","fit{inside}kg"\n1.5,1.0\n2.5,3.0\n4.25,4.0\n')
    assert read(path, label=f"seen{inside}kg", predicted=f"fit{inside}kg").test.label.tolist() == [
        1.5,
        2.5,
        4.25,
    ]
    path = save(f'"seen{inside}","fit"\n1.5,1.0\n2.5,3.0\n4.25,4.0\n')
    assert read(path, label=f"seen{inside}", predicted="fit").test.label.tolist() == [1.5, 2.5, 4.25]


@pytest.mark.parametrize(
    "rows", ["1,1.2\n2,inf\n3,3.1\n4,4.5", "1,1\n0,-inf\n0,0", "1,0.9\n0,Infinity\n0,0.2", "1.5,1.2\n2.5,Inf"]
)
def test_an_infinite_prediction_is_named(save, rows):
    said = refusal(save(f"y_true,y_pred\n{rows}\n"))
    assert ('column "y_pred", row 3' in said, "is infinite" in said) == (True, True)


@pytest.mark.parametrize("at", [0, 150])
def test_the_limit_on_a_json_line_is_exact(save, at):
    def saved(size):
        lines = [json.dumps({"y": row % 2, "score": 0.5, "text": ""}) for row in range(200)]
        lines[at] = lines[at][:-2] + "x" * (size - len(lines[at])) + '"}'
        return save("\n".join(lines), "p.jsonl")

    assert len(read(saved(MAX_ROW_BYTES)).test.label) == 200
    assert f"line {at + 1} is longer than the limit" in refusal(saved(MAX_ROW_BYTES + 1))


def test_one_json_document_may_be_longer_than_a_row(save):
    assert_five(read(save(json.dumps(FIVE | {"text": ["x" * 1_000_000] * 5}), "p.json")))


@pytest.mark.parametrize("settings", [{}, {"task": "multilabel"}])
def test_the_same_words_in_another_order_are_a_question(settings):
    table = {"label": ["cat dog", "cat", "fox"], "pred": ["dog cat", "cat", "fox"]}
    assert "in another order" in refusal(table, settings=settings)
    ranked = {"label": ["a before b", "b before a", "tie"], "pred": ["a before b", "tie", "tie"]}
    assert len(read(ranked).test.classes) == 3


@pytest.mark.parametrize("error", [0.0, 1.5, 9.0])
def test_a_regression_with_a_group_of_one_row(error):
    actual = [row + 0.5 for row in range(81)]
    errors = [error, *[0.5, 1.5] * 20, *[1.5, 2.5] * 20]
    table = {
        "actual": actual,
        "prediction": [one + off for one, off in zip(actual, errors, strict=True)],
        "region": ["island", *["north"] * 40, *["south"] * 40],
    }
    gates = {"even": {"metric": "mae", "slice": "region", "max_gap": 1000}}
    report = api.evaluate(table, {"gates": gates}, slices="region")
    assert report.slices[0].gaps.overall["mae"].value == max(error, 2) - min(error, 1)
    assert report.verdict == "inconclusive"
