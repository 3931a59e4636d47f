"""What the evaluation is told of rows that are dropped, repeated, or shared with the tuning data."""

from datetime import date

import numpy as np
import pytest

from tests.sources.reading import FIVE, SCORE, assert_five, codes, read, refusal, values_of

BY = {"slices": {"by": {"column": "g"}}}


def _with(**more):
    return {name: FIVE.get(name, []) + values for name, values in more.items()}


def test_unscored_rows_keep_their_label_weight_cost_and_group():
    table = _with(
        y=["yes", 0, 1, None, 1, 1],
        score=[None, None, None, None, 0.5, None],
        w=[1, 2, 3, 4, 5, None, 2, 0, 1, None, 1],
        loss=[10, 900, 70, 0, 0, None, 0, 1, 1, 1, 20],
        g=["eu", "eu", "us", "us", "us", "EU", "asia", "moon", "mars", "us", ""],
    )
    costs = {"costs": {"false_positive": 3, "false_negative": "loss"}}
    inputs = read(table, weight="w", missing="drop", settings=BY | costs)
    assert_five(inputs)
    unscored = inputs.unscored
    assert (unscored.task, unscored.classes, unscored.outputs) == ("binary", inputs.test.classes, {})
    assert unscored.label.tolist() == [True, False, True]
    assert unscored.sample.weight.tolist() == [5, 2, 1]
    assert (unscored.costs[0], unscored.costs[1].tolist()) == (3, [70, 0, 20])
    groups = unscored.slices["by"]
    assert [groups.names[at] for at in groups.index] == ["eu", "asia", "(missing)"]
    assert groups.missing == 2
    assert (inputs.test.slices["by"].names, inputs.test.slices["by"].absent) == (
        ("eu", "us"),
        ("asia", "mars"),
    )


def test_a_row_that_only_the_champion_lacks_is_not_unscored():
    table = _with(y=[1], score=[0.5], old=[*SCORE, None])
    assert read(table, missing="drop", settings={"champion": {"score": "old"}}).unscored is None


def test_unscored_rows_among_several_classes():
    table = {"y": list("aabbcbd"), "pred": [*"abbbc", None, None]}
    inputs = read(table, missing="drop")
    assert inputs.test.classes == ("a", "b", "c")
    assert inputs.unscored.label.tolist() == [1, 2]


def test_a_dropped_row_that_fits_no_group_has_none():
    table = _with(y=[1], score=[None], g=["1", "2", "3", "4", "5", "see note"])
    inputs = read(table, missing="drop", settings={"slices": {"by": {"column": "g", "bins": [3]}}})
    assert inputs.unscored.slices["by"].names == ("(missing)",)


def test_ignored_labels_leave_no_gap_and_no_absent_group():
    table = _with(y=[-100, -100], score=[None, 7.0], g=list("aaabbcc"))
    inputs = read(table, ignore_labels=[-100.0], settings=BY)
    assert_five(inputs)
    assert (inputs.unscored, inputs.test.slices["by"].absent) == (None, ())
    assert values_of(inputs, "labels-ignored") == {"rows": 2}
    assert "data.ignore_labels" in refusal(FIVE, ignore_labels=[0, 1])


@pytest.mark.parametrize("data", [{}, {"id": "id"}])
def test_rows_with_one_id_are_one_case(data):
    table = FIVE | {"id": ["a", None, "a", "b", None]}
    inputs = read(table, **data)
    assert sorted(set(inputs.same_case)) == [0, 1, 2, 3]
    assert inputs.same_case[0] == inputs.same_case[2]
    assert values_of(inputs, "repeated-ids") == {"repeated": 1, "total": 5}
    assert read(table | {"c": list("xxyyz")}, cluster="c", **data).same_case is None
    assert read(FIVE | {"id": [5, 4, 3, 2, 1]}, **data).same_case is None


def test_one_repeat_is_found_in_a_large_table():
    rows = np.arange(600_000)
    inputs = read({"id": np.minimum(rows, 599_998), "y": rows % 2, "score": rows / 1e6})
    assert values_of(inputs, "repeated-ids") == {"repeated": 1, "total": 600_000}


@pytest.mark.parametrize("digits", [0, 1, 12])
def test_unnamed_ids_show_an_overlap_only_if_their_rows_agree(digits):
    random = np.random.default_rng(digits)
    label, score = random.random(400) < 0.1, random.beta(1, 3, 400).round(digits)

    def part(start, stop, first_id):
        return {"id": first_id + np.arange(stop - start), "y": label[start:stop], "score": score[start:stop]}

    assert "tuning-overlaps-test" not in codes(read(part(0, 200, 0), {"tuning": part(200, 400, 0)}))
    overlapping = read(part(0, 200, 0), {"tuning": part(150, 400, 150)})
    assert values_of(overlapping, "tuning-overlaps-test") == {"shared": 50, "total": 200}


def test_the_period_is_that_of_the_rows_that_count():
    table = _with(y=[None], score=[0.5], day=["31.03.2026", "", "02.01.2026", "05.05.2026", "", "01.01.2020"])
    assert read(table, date="day", missing="drop").period == (date(2026, 1, 2), date(2026, 5, 5))
    assert read(FIVE | {"day": table["day"][:5]}, {"tuning": FIVE}, date="day").tuning
    assert "every date is missing" in refusal(FIVE | {"day": [""] * 5}, date="day")


def test_a_task_must_fit_the_data():
    assert_five(read(FIVE, settings={"task": "binary"}))
    assert "data.classes" in refusal(FIVE, settings={"task": "multiclass"})
    assert '"a", "b", "c"' in refusal({"y": list("abc"), "pred": list("abc")}, settings={"task": "binary"})
    assert read(FIVE, settings={"task": "regression"}).test.task == "regression"
