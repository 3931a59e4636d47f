"""Matching and hashing ids, and joining tables by them."""

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reportgen.sources.values.ids import cases_sha256, fingerprints, positions_in
from tests.sources.reading import FIVE, SCORE, assert_five, codes, groups, read, refusal, values_of

IDS = ["01", "1", "3", "4", "5"]
TEST = FIVE | {"id": IDS}
OLD = {"id": IDS[::-1], "score": [0.5, 0.4, 0.3, 0.2, 0.1]}


def test_labels_and_their_columns_are_joined_by_id():
    labels = {"id": ["9", *IDS[::-1]], "target": [1, 0, 0, 1, 0, 1], "region": list("zedcba")}
    inputs = read(
        {"id": IDS, "target": SCORE}, {"labels": labels}, settings={"slices": {"by": {"column": "region"}}}
    )
    assert_five(inputs)
    assert groups(inputs) == list("abcde")
    assert values_of(inputs, "labels-unused") == {"unused": 1}
    assert inputs.settings.data.id == "id"


def test_rows_that_have_no_label():
    scores, labels = {"id": IDS, "score": SCORE}, {"id": [1, 3, 4, 5], "y": [0, 1, 0, 0]}
    assert 'id "01": the value is missing' in refusal(scores, {"labels": labels})
    dropped = read(scores, {"labels": labels}, missing="drop")
    assert values_of(dropped, "rows-dropped") == {"dropped": 1, "total": 5}
    assert dropped.test.candidate.score.tolist() == SCORE[1:]
    assert 'duplicate ids: "3"' in refusal(scores, {"labels": labels | {"id": [1, 3, 3, 5]}})
    assert "cannot tell" in refusal({"id": IDS, "y": FIVE["y"], "s": SCORE}, {"labels": labels})
    assert "none of the ids" in refusal(scores, {"labels": labels | {"id": list("abcd")}})


def test_the_champion_is_paired_by_id_and_needs_no_labels():
    inputs = read(TEST, {"champion": OLD})
    assert inputs.test.outputs["champion"].score.tolist() == [0.1, 0.2, 0.3, 0.4, 0.5]
    assert (inputs.settings.champion.score, inputs.settings.champion.scale) == ("score", "probability")
    hard = read(
        TEST, {"champion": {"id": OLD["id"], "y": ["no", "no", "yes", None, "yes"], "pred": [1, 0, 0, 0, 0]}}
    )
    assert hard.test.outputs["champion"].predicted.tolist() == [False] * 4 + [True]


def test_a_champion_on_other_cases_is_refused_with_examples():
    message = refusal(TEST, {"champion": OLD | {"id": ["zz9", *IDS[:4]]}})
    assert '"zz9"' in message
    assert '"5"' in message
    assert 'duplicate ids: "1"' in refusal(TEST, {"champion": OLD | {"id": ["1", *IDS[:4]]}})
    assert "id is missing" in refusal(TEST, {"champion": OLD | {"id": ["", *IDS[:4]]}})
    assert 'such as id "5"' in refusal(TEST, {"champion": OLD | {"y": [1, 0, 1, 0, 1]}})
    assert "data.id" in refusal(FIVE, {"champion": FIVE})


def test_a_row_that_the_champion_lacks_is_dropped_for_both():
    inputs = read(TEST, {"champion": OLD | {"score": [None, 0.4, 0.3, 0.2, 0.1]}}, missing="drop")
    assert inputs.test.candidate.score.tolist() == SCORE[:4]
    assert inputs.test.outputs["champion"].score.tolist() == [0.1, 0.2, 0.3, 0.4]


def test_tuning_data_takes_the_test_classes_and_scale():
    test = TEST | {"score": [9, 6, 4, 3, 1], "region": list("aabbb")}
    tuning = {"id": [1, 77], "y": ["FALSE", "FALSE"], "score": [0.2, 0.3]}
    inputs = read(
        test, {"tuning": tuning, "champion": OLD}, settings={"slices": {"by": {"column": "region"}}}
    )
    assert (inputs.tuning.classes, inputs.tuning.candidate.scale) == (("0", "1"), "raw")
    assert list(inputs.tuning.outputs) == ["candidate"]
    assert values_of(inputs, "tuning-overlaps-test") == {"shared": 1, "total": 5}
    assert "not a probability" in refusal(FIVE, {"tuning": test})
    assert "not one of the classes" in refusal(FIVE, {"tuning": tuning | {"y": [0, 2]}})


def test_tuning_data_may_hold_the_champion_and_lack_ids():
    table = FIVE | {"old": OLD["score"]}
    inputs = read(table | {"id": IDS}, {"tuning": table}, id="id", settings={"champion": {"score": "old"}})
    assert inputs.tuning.outputs["champion"].score.tolist() == OLD["score"]
    assert "tuning-overlaps-test" not in codes(inputs)


def test_the_hash_of_cases_ignores_order_scores_and_id_types():
    def cases(**columns):
        return read(TEST | columns, id="id").test.cases_sha256

    assert cases() == cases(id=IDS[::-1], y=FIVE["y"][::-1])
    assert cases(id=[1, 2, 3, 4, 5]) == cases(id=list("12345")) == cases(id=[1.0, 2.0, 3.0, 4.0, 5.0])
    assert len({cases(), cases(y=[0, 1, 1, 0, 0]), cases(id=["10", *IDS[1:]])}) == 3


NEW = {"case_id": [1, 2, 3], "y": [1, 0, 0], "score": [0.9, 0.2, 0.1]}
BACKWARDS = [0.3, 0.4, 0.8]


@pytest.mark.parametrize(
    ("champion", "column"),
    [
        ({"case_id": [3, 2, 1], "p_old": BACKWARDS}, "p_old"),
        ({"id": [3, 2, 1], "target": [0, 0, 1], "prob": BACKWARDS}, "prob"),
        ({"case_id": [3, 2, 1], "class": ["first", "second", "first"], "score": BACKWARDS}, "score"),
    ],
)
def test_a_champion_with_other_names_for_its_columns(champion, column):
    inputs = read(NEW, {"champion": champion})
    assert inputs.test.outputs["champion"].score.tolist() == BACKWARDS[::-1]
    assert values_of(inputs, "champion-inferred") == {"column": column}


@pytest.mark.parametrize(
    ("champion", "message"),
    [
        ({"id": [1, 2, 3], "score": BACKWARDS}, "Give the id the same name"),
        ({"id": [1, 2, 3], "target": [0, 0, 1], "score": BACKWARDS}, "labels conflict"),
        ({"case_id": [3, 2, 1], "p_old": BACKWARDS, "p_older": BACKWARDS}, "champion.score"),
    ],
)
def test_a_champion_that_may_not_match_is_refused(champion, message):
    assert message in refusal(NEW, {"champion": champion})


def test_a_large_join_gives_each_id_its_own_label():
    random = np.random.default_rng(0)
    ids, label = np.char.add("case-", np.arange(250_000).astype(str)), random.random(250_000) < 0.5
    order = random.permutation(250_000)
    labels = {"id": ids[order], "y": label[order]}
    inputs = read({"id": ids[9:], "score": random.random(250_000 - 9)}, {"labels": labels})
    assert np.array_equal(inputs.test.label, label[9:])
    assert values_of(inputs, "labels-unused") == {"unused": 9}


def test_ids_that_share_a_fingerprint_are_not_taken_for_each_other():
    ours, theirs = ["a", "b", "c", "d", "e"], ["a", "b", "c", "d", "e\0"]
    assert "different rows" in refusal(FIVE | {"id": ours}, {"champion": {"id": theirs, "score": SCORE}})


texts = st.text("aé1\0", min_size=1, max_size=3)
columns = st.one_of(st.lists(kind | st.none(), min_size=1) for kind in (texts, st.integers(-2, 12)))


def ids_of(values):
    is_text = any(isinstance(value, str) for value in values)
    return pa.array(values, pa.large_string() if is_text else pa.int64())


@given(columns, columns)
def test_each_id_is_found_where_it_first_is_among_the_others(ours, theirs):
    first = {str(value): at for at, value in reversed(list(enumerate(theirs))) if value is not None}
    found = positions_in(ids_of(ours), ids_of(theirs))
    assert found.tolist() == [first.get(str(value), -1) for value in ours]


def test_a_fingerprint_does_not_depend_on_the_other_ids():
    values = ["case-1", "案件", None, "x" * 2_000_000, "case-1000"]
    assert fingerprints(ids_of(values))[[0, 1, 4]].tolist() == [
        fingerprints(ids_of([values[at]]))[0] for at in (0, 1, 4)
    ]


@pytest.mark.parametrize(
    ("ids", "stored"),
    [
        (["case-1", "案件", None], "21559a697238fc71ca71d636d6f0ae7228f187ed1ad47dfa0f61ed132b611f02"),
        ([7, -2, None], "ecf227aa8e7b01d09e1d7d7def20bec68ecf0e3a995e34588b7e2dbe55ad2780"),
    ],
)
def test_the_hash_of_the_cases_is_the_one_that_stored_reports_hold(ids, stored):
    assert cases_sha256(fingerprints(ids_of(ids)), np.array([True, False, True])) == stored
