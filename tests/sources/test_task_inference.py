"""What could be amounts, sets of labels or unlabelled rows is never read as classes unasked."""

import numpy as np
import pytest

from tests.sources.reading import read, refusal, values_of

COLUMNS = {"label": "y", "predicted": "p"}


def test_whole_numbers_that_nearly_all_differ_are_a_question():
    table = {"y": [12, 30, 45, 7, 21, 60, 33, 18], "p": [13, 29, 47, 7, 20, 58, 35, 17]}
    assert "--task regression or --task multiclass" in refusal(table, **COLUMNS)
    for task in ("regression", "multiclass"):
        assert read(table, **COLUMNS, settings={"task": task}).test.task == task


def test_dozens_of_values_are_amounts_only_if_the_errors_lie_close():
    random = np.random.default_rng(0)
    y = random.integers(0, 40, 2000)
    near = (y + random.integers(-2, 3, len(y))).clip(0, 39)
    anywhere = np.where(random.random(len(y)) < 0.8, y, random.integers(0, 40, len(y)))
    assert "look like amounts" in refusal({"y": y, "p": near}, **COLUMNS)
    assert len(read({"y": y, "p": anywhere}, **COLUMNS).test.classes) == 40


def test_fractions_are_a_regression_and_the_report_says_so():
    inputs = read({"y": [1.5, 2.25, 7.1, 3.0], "p": [1.4, 2.5, 6.0, 3.3]}, **COLUMNS)
    assert (inputs.test.task, values_of(inputs, "task-inferred")) == ("regression", {"column": "y"})


@pytest.mark.parametrize("cells", [["a|b", "a", "b"], ["a, b", "a", "b"]])
def test_several_labels_in_a_cell_are_a_question(cells):
    table = {"y": cells, "p": cells}
    assert "--task multilabel or --task multiclass" in refusal(table, **COLUMNS)
    assert len(read(table, **COLUMNS, settings={"task": "multiclass"}).test.classes) == 3


def test_a_comma_in_a_name_is_no_list():
    places = ["Oslo, Norway", "Lyon, France", "Graz, Austria"]
    assert set(read({"y": places, "p": places}, **COLUMNS).test.classes) == set(places)


def test_a_mark_for_unlabelled_rows_is_a_question():
    table = {"y": [0, 1, 2, 2, -100, -100], "p": [0, 1, 2, 1, 0, 2]}
    assert "data.ignore_labels=[-100]" in refusal(table, **COLUMNS)
    inputs = read(table, **COLUMNS, ignore_labels=["-100"])
    assert (len(inputs.test.label), values_of(inputs, "labels-ignored")["rows"]) == (4, 2)
    assert "-100" in read(table, **COLUMNS, classes=["0", "1", "2", "-100"]).test.classes
