from datetime import date

import numpy as np
import pandas as pd
import pytest

from reportgen.predictions import MAX_CLASSES, MAX_GROUPS
from tests.sources.reading import FIVE, codes, groups, read, refusal, values_of


def _scores(*cells):
    return {"y": [at % 2 for at in range(len(cells))], "score": list(cells)}


def _sliced(cells, **how):
    table = _scores(*[0.2] * len(cells)) | {"x": cells}
    return {"source": table, "settings": {"slices": {"by": {"column": "x", **how}}}}


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["0.7", " 1e-3 ", "+.5"], [0.7, 0.001, 0.5]),
        (["0,7", "1,234", "1.234,5"], [0.7, 1.234, 1234.5]),
        (["1,234.5", "$2,000", "(3)", "−4", "1'000"], [1234.5, 2000, -3, -4, 1000]),
        (["1\u202f234,5 €", "2"], [1234.5, 2]),
        (["57%", "28.9 %", "0"], [0.57, 0.289, 0]),
    ],
)
def test_numbers_are_exact_however_they_are_spelled(cells, expected):
    assert read(_scores(*cells)).test.candidate.score.tolist() == expected


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["1,234", "2"], "decimal comma or a separator"),
        (["0,5", "0.5"], "decimal point"),
        (["90%", "60"], "no % sign"),
        (["0.5", "high"], "not a finite number"),
        (["0.5", "1e999"], "infinite"),
        (["0.5", "NA"], "missing"),
        ([0.5, float("nan")], "missing"),
        ([date(2026, 1, 1)] * 2, "not a finite number"),
    ],
)
def test_unclear_numbers_are_refused(cells, cause):
    assert cause in refusal(_scores(*cells))


def test_the_rest_of_a_file_settles_an_unclear_mark(save):
    path = save("y;score;w\n1;0,9;1.200\n0;0,1;3\n")
    assert read(path, weight="w").test.sample.weight.tolist() == [1200, 3]
    assert "decimal point or a separator" in refusal(save("y;score;w\n1;9;1.200\n0;1;3\n"), weight="w")


def test_scale():
    assert read(FIVE).settings.data.scale == "probability"
    assert read(_scores(40, 50)).settings.data.scale == "raw"
    assert read(FIVE, scale="logit").test.candidate.scale == "logit"
    assert 'row 2: "1.2" is not a probability' in refusal(_scores(0.1, 1.2), scale="probability")
    assert "percentages-read" in codes(read(_scores("1%", "2%")))


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (["1.0", "0", "TRUE", "0,0", "1.000000000000000000e+00"], ("0", "1")),
        (["Yes", "no", "yes ", "no", "YES"], ("no", "Yes")),
        ([1, -1, 1, -1, 1], ("-1", "1")),
        ([True, False, True, False, True], ("false", "true")),
    ],
)
def test_spellings_of_a_class_and_the_usual_positives(labels, classes):
    test = read(FIVE | {"y": labels}).test
    assert (test.classes, test.label.tolist()) == (classes, [True, False, True, False, True])


def test_the_positive_class_is_never_guessed():
    table = FIVE | {"y": ["churn", "stay", "churn", "stay", "stay"]}
    assert '"churn", "stay" is the positive' in refusal(table)
    assert "positive" in refusal(FIVE | {"y": [1, 2, 1, 2, 2]})
    assert 'mean "churn"' in refusal(table, positive="chrun")
    assert read(table, positive="Churn").test.classes == ("stay", "churn")
    assert read(FIVE, positive=0).test.label.tolist() == [False, True, False, True, True]


def test_one_class_only():
    assert read(FIVE | {"y": [0] * 5}).test.classes == ("0", "1")
    assert read(FIVE | {"y": [1] * 5}).test.classes == ("", "1")
    assert not read(FIVE | {"y": ["stay"] * 5}, positive="churn").test.label.any()


def test_na_is_a_class_among_words_and_a_gap_among_numbers():
    inputs = read({"y": ["None", "Mild", "Severe"], "pred": ["None", "None", "Severe"]})
    assert inputs.test.classes == ("Mild", "None", "Severe")
    assert values_of(inputs, "word-kept-as-value") == {"column": "y", "value": "None"}
    assert "row 2: the value is missing" in refusal({"y": ["1", "NA", "0"], "pred": [1, 0, 0]})


def test_declared_classes_that_differ_in_case_stay_apart():
    table = {"y": ["a", "A", "b"], "pred": ["A", "A", "b"]}
    assert read(table, classes=["a", "A", "b"]).test.label.tolist() == [0, 1, 2]
    assert "spellings-merged" in codes(read(table, positive="b"))
    assert "classes-merged" in codes(read({"y": list("aAbc"), "pred": list("aabc")}))


def test_dropped_rows_shape_nothing():
    table = {"y": [1, None, 0, 7, 1], "score": [0.9, 55, 0.2, None, 0.3], "x": list("abaca")}
    inputs = read(table, missing="drop", settings={"slices": {"by": {"column": "x"}}})
    assert values_of(inputs, "rows-dropped") == {"dropped": 2, "total": 5}
    assert (inputs.test.classes, inputs.test.candidate.scale) == (("0", "1"), "probability")
    assert inputs.test.slices["by"].names == ("a",)
    assert "no rows are left" in refusal(_scores(None, None), missing="drop")


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ({"y": [1.5, 2.25, 3.0], "score": [1.4, 2.0, 3.1]}, "--task regression"),
        ({"y": [[1, 1], [0, 1]], "score": [0.1, 0.2]}, "--task multilabel"),
        ({"y": ["[1, 1]", "[0, 1]"], "score": [0.1, 0.2]}, "--task multilabel"),
        ({"y": ["a", "b", "c"], "score": [0.1, 0.2, 0.3]}, "one score cannot rank 3 labels"),
        ({"y": ["a", "b"], "pred": [0, 1]}, "Spell the classes alike"),
        ({"y": [-1, 1], "pred": [0, 1]}, "Spell the classes alike"),
        ({"y": np.arange(MAX_CLASSES + 1), "pred": np.arange(MAX_CLASSES + 1)}, "limit"),
        ({"y": np.arange(99_000) / 7, "score": np.zeros(99_000)}, "regression"),
        ({"y": [], "score": []}, "no rows"),
    ],
)
def test_what_is_not_a_classifier(table, cause):
    assert cause in refusal(table, settings={"task": "multiclass"})


def test_a_predicted_class_that_never_occurs():
    assert "unknown-class-predicted" in codes(read({"y": list("abcc"), "pred": list("abcd")}))


def test_counts_weights_and_clusters():
    table = FIVE | {"n": [2, 0, 1, 1, 5], "w": [1.5, 1, 0, 1, 2], "c": ["01", "x", "x", "1", "01"]}
    inputs = read(table, count="n", weight="w", cluster="c")
    sample = inputs.test.sample
    assert [one.tolist() for one in (sample.count, sample.weight, sample.cluster)] == [
        [2, 1, 5],
        [1.5, 1, 2],
        [0, 1, 0],
    ]
    assert values_of(inputs, "zero-weight-rows") == {"rows": 2}
    assert "whole number" in refusal(table, count="w")
    for weight, cause in ((-1, "negative"), (np.inf, "infinite"), (np.nan, "missing"), (1e200, "extreme")):
        assert cause in refusal(FIVE | {"w": [1.0, weight, 1, 1, 1]}, weight="w")


def test_repeated_ids_need_a_cluster():
    table = FIVE | {"id": ["a", "01", "a", "1", "a"]}
    assert values_of(read(table, id="id"), "repeated-ids") == {"repeated": 2, "total": 5}
    assert "repeated-ids" not in codes(read(table, id="id", cluster="id"))


def test_a_cost_is_needed_only_where_it_applies():
    settings = {"costs": {"false_positive": 10, "false_negative": "amount"}}
    false_alarm, miss = read(FIVE | {"amount": [5, None, 7, -1, 3]}, settings=settings).test.costs
    assert (false_alarm, miss.tolist()) == (10, [5, 0, 7, 0, 0])
    assert "missing" in refusal(FIVE | {"amount": [None, 1, 7, 1, 3]}, settings=settings)
    assert "negative" in refusal(FIVE | {"amount": [-5, 1, 7, 1, 3]}, settings=settings)


def test_groups_by_category():
    inputs = read(**_sliced(["NA", "eu ", "EU", None, " ", "(missing)", "F10", "F2"]))
    grouping = inputs.test.slices["by"]
    assert (grouping.names, grouping.missing) == (("(missing)", "EU", "F2", "F10", "NA", "((missing))"), 5)
    assert grouping.index.tolist() == [4, 1, 1, 5, 5, 0, 3, 2]
    assert {"word-kept-as-value", "spellings-merged"} <= codes(inputs)
    assert groups(read(**_sliced(["North", "North.", "Ｎｏｒｔｈ", "North\u200b"]))) == ["North"] * 4
    assert groups(read(**_sliced(["01", "1", "1.0", "NA"]))) == ["01", "1", "1", "(missing)"]
    assert groups(read(**_sliced(np.array([2, np.nan, 0.1], np.float32)))) == ["2", "(missing)", "0.1"]
    assert "limit of 10,000" in refusal(**_sliced(np.arange(MAX_GROUPS + 1)))


def test_groups_that_pandas_made():
    assert groups(read(**_sliced(pd.Series(pd.cut([1, 7], [0, 5, 10]))))) == ["(0, 5]", "(5, 10]"]
    months = pd.Series(pd.period_range("2026-03", periods=2, freq="M"))
    assert groups(read(**_sliced(months, every="quarter"))) == ["2026-Q1", "2026-Q2"]
    assert groups(read(**_sliced(months.dt.to_timestamp()))) == ["2026-03-01", "2026-04-01"]


def test_groups_by_bin():
    inputs = read(**_sliced([1000, 99.9, None, 100], bins=[100, 1000, 5000]))
    assert inputs.test.slices["by"].names == ("< 100", "100 – 1000", "1000 – 5000", "(missing)")
    assert groups(inputs) == ["1000 – 5000", "< 100", "(missing)", "100 – 1000"]
    assert groups(read(**_sliced(np.array([0.7], np.float32), bins=[0.7]))) == ["≥ 0.7"]


@pytest.mark.parametrize(
    "cell",
    [
        *("2026-03-31", "2026-03-31T23:30:00-05:00", "2026/3/31", "31.03.2026 14:00", "3/31/2026 1:05 PM"),
        *("31 March 2026", "Mar 31st, 2026", "Tue, 31 Mar 2026 10:00:00 GMT", "2026年3月31日", "31-Mar-26"),
        *(20260331, 46112, 1774915200, 1774915200000, date(2026, 3, 31)),
        pd.Timestamp("2026-03-31 23:30", tz="America/New_York"),
    ],
)
def test_spellings_of_a_date(cell):
    assert groups(read(**_sliced([cell, None], every="day"))) == ["2026-03-31", "(missing)"]


@pytest.mark.parametrize(
    ("every", "names"),
    [
        ("week", ("2025-W01", "2026-W14")),
        ("month", ("2024-12", "2026-04")),
        ("quarter", ("2024-Q4", "2026-Q2")),
        ("year", ("2024", "2026")),
    ],
)
def test_periods_are_in_time_order(every, names):
    grouping = read(**_sliced(["2026-04-01", "2024-12-30", "2026-04-02"], every=every)).test.slices["by"]
    assert (grouping.names, grouping.index.tolist()) == (names, [1, 0, 1])


def test_day_and_month_are_never_guessed():
    unclear = _sliced(["01/02/2026", "03/04/2026"], every="month")
    assert "could be 2026-02-01 or 2026-01-02" in refusal(**unclear)
    assert groups(read(**unclear, date_format="%m/%d/%Y")) == ["2026-01", "2026-03"]
    assert groups(read(**_sliced(["01/02/2026", "13/04/2026"], every="month"))) == ["2026-02", "2026-04"]
    assert "not a date" in refusal(**_sliced([20454], every="month"))
    assert "not a date" in refusal(**_sliced(["13/01/2026", "01/13/2026"], every="month"))
    assert 'row 2: "2026-02-30"' in refusal(**_sliced(["2026-01-30", "2026-02-30"], every="month"))
