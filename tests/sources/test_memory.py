"""Arrays and lists as a notebook holds them."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

from reportgen.settings.data_sections import DataSettings
from reportgen.sources.formats.table import open_table
from tests.sources.reading import FIVE, SCORE, assert_five, codes, read, refusal, values_of

Y = np.array(FIVE["y"])
PAIRS = np.column_stack([1 - np.array(SCORE), SCORE])


@pytest.mark.parametrize(
    "table",
    [
        {"y": Y[:, None], "score": np.array(SCORE)[:, None]},
        {"y": pd.DataFrame({"truth": Y}), "score": pd.DataFrame(PAIRS)},
        {"y": Y, "score": pd.DataFrame({1: PAIRS[:, 1], 0: PAIRS[:, 0]})},
        {"y": list(Y), "score": list(PAIRS)},
        pd.DataFrame(FIVE).to_dict("records"),
    ],
)
def test_columns_of_any_usual_shape(table):
    assert_five(read(table))


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ([Y, SCORE], '{"label": y_true, "score": y_score}'),
        ({"y": pd.Series(Y), "score": pd.Series(SCORE).sort_values()}, "index of y in another order"),
        ({"y": {0, 1}, "score": {0.2, 0.3}}, "not a column"),
        ({"y": np.array(1), "score": np.array(0.2)}, "not a column"),
        ({"y": Y, "score": SCORE[1:]}, "score: 4 rows for 5 in y"),
    ],
)
def test_columns_that_cannot_be_paired_are_refused(table, message):
    assert message in refusal(table)


def test_repeats_in_an_id_column_that_no_setting_names():
    table = FIVE | {"id": [1, 1, 2, 3, 4]}
    assert values_of(read(table), "repeated-ids") == {"repeated": 1, "total": 5}
    assert "repeated-ids" not in codes(read(table, cluster="id"))
    assert "repeated-ids" not in codes(read(FIVE | {"id": range(5)}))


def test_a_model_is_given_the_types_that_were_stored(tmp_path):
    kinds = pd.Categorical(["b", "a"], categories=["c", "b", "a"])
    frame = pd.DataFrame({"zip": ["10", "20"], "note": ["", "true"], "kind": kinds})
    frame.to_parquet(tmp_path / "rows.parquet")
    frame.to_feather(tmp_path / "rows.feather")
    for file in tmp_path.iterdir():
        pd.testing.assert_frame_equal(open_table(file, DataSettings()).to_pandas(), frame)
    frame = frame.assign(band=pd.cut([1, 2], 2), count=pd.array([1, None], "Int64"))
    pd.testing.assert_frame_equal(open_table(frame, DataSettings()).to_pandas(), frame)


def test_lists_of_text_from_polars_can_be_filtered():
    table = pl.DataFrame({"y": [["a"], ["a", "b"], ["b"]], "pred": [["a"], ["b"], []], "keep": [1, 1, 0]})
    assert read(table, where={"keep": 1}).test.label.tolist() == [[True, False], [True, True]]
