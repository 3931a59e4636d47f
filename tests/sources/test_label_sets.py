import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import reportgen
from reportgen.sources.starter_settings import starter_settings
from tests.sources.reading import codes, opened, read, refusal

MARKS = [[1, 0], [1, 1], [0, 1], [0, 0]]
LISTS = [["abuse"], ["spam", "abuse"], ["spam"], []]
SCORES = [[0.9, 0.2], [0.8, 0.4], [0.6, 0.7], [0.1, 0.1]]
BY_NAME = [{"spam": spam, "abuse": abuse} for abuse, spam in SCORES]
WIDE = {
    "is_abuse": [1, 1, 0, 0],
    "is_spam": ["no", "yes", "Yes", "no"],
    "p_spam": [0.2, 0.4, 0.7, 0.1],
    "p_abuse": [0.9, 0.8, 0.6, 0.1],
}
COLUMNS = {"abuse": "is_abuse", "spam": "is_spam"}
TASK = {"task": "multilabel"}


def assert_four(inputs):
    test = inputs.test
    assert (test.task, sorted(test.classes)) == ("multilabel", ["abuse", "spam"])
    order = np.argsort(test.classes)
    assert test.label[:, order].tolist() == MARKS
    assert test.candidate.score[:, order].tolist() == SCORES


@pytest.mark.parametrize(
    "cells",
    [
        LISTS,
        pa.array(LISTS, pa.large_list(pa.string())),
        [*map(json.dumps, LISTS)],
        [*map(str, LISTS)],
        [str(np.array(row)) for row in LISTS],
        [str([*map(np.str_, row)]) for row in LISTS],
        [str(set(row)) for row in LISTS],
        [str(tuple(row)) for row in LISTS],
        ["[abuse]", "[spam, abuse]", "[spam]", "[]"],
        ["{abuse}", "{spam,abuse}", "{spam}", "{}"],
        ["abuse", "spam|abuse", "spam", ""],
        ["abuse", "Spam; abuse;abuse", "spam", ""],
        [{"spam": spam, "abuse": abuse} for abuse, spam in MARKS],
        [str({"spam": bool(spam), "abuse": bool(abuse)}) for abuse, spam in MARKS],
    ],
)
def test_every_way_to_write_labels_reads_alike(cells):
    assert_four(read({"labels": cells, "scores": BY_NAME}, settings=TASK))


@pytest.mark.parametrize("cells", [MARKS, [*map(str, MARKS)], [str(np.array(row, float)) for row in MARKS]])
def test_marks_and_scores_by_place_take_their_names_from_the_settings(cells):
    assert_four(read({"labels": cells, "scores": SCORES}, classes=["abuse", "spam"]))
    assert read({"labels": cells, "scores": SCORES}).test.classes == ("0", "1")


def test_a_column_for_each_label_in_any_order():
    assert_four(read(WIDE, label=COLUMNS, score={"spam": "p_spam", "abuse": "p_abuse"}))
    assert_four(found := read(WIDE, label=COLUMNS))
    assert "task-inferred" in codes(found)
    assert_four(read(WIDE, settings=TASK))
    assert_four(read(WIDE, settings=found.settings.model_dump(exclude_defaults=True)))


def test_a_blank_cell_in_a_file_is_no_label_unless_the_others_are_lists(tmp_path):
    path = tmp_path / "p.csv"
    path.write_text("y,pred\na|b,a\n,\nb,c\n")
    assert "could be cases with no label" in refusal(str(path), settings=TASK)
    path.write_text("id,y,pred\n1,a|b,a\n2,,\n3,b,c\n\n")
    test = read(str(path), settings=TASK).test
    assert test.classes == ("a", "b", "c")
    assert test.label.tolist() == [[1, 1, 0], [0, 0, 0], [0, 1, 0]]
    assert test.candidate.predicted.tolist() == [[1, 0, 0], [0, 0, 0], [0, 0, 1]]
    path.write_text("y,pred\n[a],[a]\n,[]\n[b],[]\n")
    assert "the value is missing" in refusal(str(path))


def test_a_known_label_is_not_split_and_a_model_may_give_none():
    table = {"y": ["Oslo, Norway|Rome", "Rome"], "pred": ["Oslo, Norway", "Rome"]}
    assert read(table, settings=TASK).test.classes == ("Oslo, Norway", "Rome")
    assert not read({"y": LISTS, "pred": [[]] * 4}).test.candidate.predicted.any()


def test_numbered_labels_go_by_place_only_if_they_count_from_zero():
    scores = [[0.1, 0.2, 0.3]] * 3
    assert read({"y": [[0], [2, 0], []], "scores": scores}).test.label.sum(axis=0).tolist() == [2, 0, 1]
    assert "data.classes" in refusal({"y": [[1], [2, 1], []], "scores": scores})


def test_a_label_that_no_case_has_is_kept_or_asked_about():
    table = {"y": LISTS, **{key: WIDE[key] for key in ("p_spam", "p_abuse")}, "p_scam": [0.7] * 4}
    assert '"p_scam" could hold the score of a label' in refusal(table)
    assert read(table, classes=["abuse", "scam", "spam"]).test.label.sum(axis=0).tolist() == [2, 0, 2]


@pytest.mark.parametrize(
    ("table", "data", "says"),
    [
        ({"y": LISTS, "scores": SCORES}, {}, "which label each of its 2 places"),
        ({"y": MARKS, "scores": BY_NAME}, {}, "which label each of its 2 places"),
        ({"y": MARKS, "scores": SCORES}, {"classes": ["a", "b", "c"]}, "has 2 places a row"),
        ({"y": [*LISTS[:3], ["scam"]], "scores": BY_NAME}, {}, 'row 4: .* holds "scam"'),
        ({"y": [[1, 1, 0], [0, 1]], "pred": [[], []]}, {}, "row 1: .* differ in length"),
        ({"y": LISTS, "p": SCORES}, {"predicted": "p"}, "Give scores as data.score"),
        ({"y": ["['a'", "['b']"], "pred": [[], []]}, {}, "row 1: .* not a list of labels"),
        ({"y": ["[0 1 ... 1]"] * 2, "pred": [[], []]}, {}, "not a list of labels"),
        ({"y": [["a"], []], "pred": [["a"], []]}, {}, "two or more different labels"),
        ({"y": LISTS}, {"label": "y", "predicted": "y"}, "both the true labels and"),
        (WIDE, {"label": COLUMNS, "score": "p_spam"}, "one score cannot rank"),
        (WIDE, {"label": COLUMNS, "score": {"spam": "p_spam", "scam": "p_abuse"}}, "has scores for"),
        (WIDE, {"label": COLUMNS, "positive": "spam"}, "data.positive"),
        (WIDE | {"is_spam": [0, 1, -1, 0]}, {"label": COLUMNS}, '"is_spam", row 3: .* not 0 or 1'),
        (WIDE | {"is_spam": [0, 1, None, 0]}, {"label": COLUMNS}, '"is_spam", row 3: the value is missing'),
    ],
)
def test_what_is_in_doubt_is_refused(table, data, says):
    with pytest.raises(reportgen.ReportgenError, match=says):
        read(table, settings=TASK, **data)


def test_a_row_is_left_out_for_an_ignored_mark_or_label():
    unsure = WIDE | {"is_spam": [0, 1, -1, 0]}
    assert len(read(unsure, label=COLUMNS, ignore_labels=[-1]).test.label) == 3
    listed = {"y": [*LISTS[:3], ["spam", "unsure"]], "scores": BY_NAME}
    assert read(listed, ignore_labels=["unsure"]).test.label.tolist() == [row[::-1] for row in MARKS[:3]]


def test_dropped_rows_that_have_labels_are_kept_as_unanswered():
    inputs = read({"y": [*LISTS, ["spam"], None], "pred": [*LISTS, None, []]}, missing="drop")
    assert (inputs.test.label.tolist(), inputs.unscored.label.tolist()) == (MARKS, [[0, 1]])


def test_a_champions_table_and_tuning_rows_are_matched_by_id_and_name():
    table = {"id": [1, 2, 3, 4], "y": LISTS, "scores": BY_NAME}
    theirs = {"id": [4, 3, 2, 1], "y": LISTS[::-1], "scores": [dict(sorted(one.items())) for one in BY_NAME]}
    inputs = read(table, {"champion": theirs, "tuning": theirs}, id="id")
    assert inputs.test.outputs["champion"].score.tolist() == inputs.test.candidate.score[::-1].tolist()
    assert inputs.tuning.label.tolist() == inputs.test.label[::-1].tolist()
    assert "tuning-overlaps-test" in codes(inputs)
    assert "labels conflict" in refusal(table, {"champion": theirs | {"y": LISTS}})
    assert read(table | {"y": LISTS[::-1]}, id="id").test.cases_sha256 != inputs.test.cases_sha256


@pytest.mark.parametrize("table", [WIDE, {"labels": LISTS, "scores": BY_NAME}, {"y": LISTS, "pred": LISTS}])
def test_init_writes_settings_that_run_with_the_gate_switched_on(table, tmp_path):
    pd.DataFrame(table).to_parquet(source := tmp_path / "p.parquet")
    text = starter_settings(opened(str(source)), str(source), lambda *_: 1.0)
    (tmp_path / "s.yaml").write_text(text.replace("# gates:\n# ", "gates:\n"))
    report = reportgen.evaluate(None, tmp_path / "s.yaml")
    assert (sorted(report.data.classes), report.gates[0].metric) == (["abuse", "spam"], "f1_micro")
