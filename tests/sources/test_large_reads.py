"""Long tables, which are read in several batches and may differ or be faulty near their end."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import reportgen
from tests.sources.reading import groups, read

ROWS = 250_000


@pytest.fixture
def table():
    random = np.random.default_rng(0)
    label = random.integers(0, 2, ROWS)
    scores = {name: 1 / (1 + np.exp(1 - random.normal(2 * label))) for name in ("p", "old")}
    return pd.DataFrame({"id": [f"case-{n}" for n in range(ROWS)], "y": label, **scores})


def test_a_shuffled_champion_saved_with_its_index_meets_its_own_labels(table, tmp_path):
    table[["id", "old"]].sample(frac=1, random_state=0).to_parquet(theirs := tmp_path / "old.parquet")
    report = reportgen.evaluate(table[["id", "y", "p"]], label="y", score="p", champion=str(theirs))
    found = [each.overall["roc_auc"].value for each in (report.candidate, report.comparison.champion)]
    assert found == pytest.approx([roc_auc_score(table.y, table[name]) for name in ("p", "old")], abs=1e-12)


def test_of_two_faults_the_labels_is_named_as_in_a_short_table(table):
    table.loc[5, "p"] = np.inf
    with pytest.raises(reportgen.ReportgenError, match=r'"p", row 6: .*is infinite'):
        reportgen.evaluate(table, label="y", score="p")
    table.loc[ROWS - 1, "y"] = None
    with pytest.raises(reportgen.ReportgenError, match=rf'"y", row {ROWS}: .*is missing'):
        reportgen.evaluate(table, label="y", score="p")


def test_parquet_groups_are_the_same_whether_or_not_they_are_stored_as_codes(table, tmp_path):
    regions = ["EU", None, "US", "EU"] * (ROWS // 8) + ["UK"] * (ROWS // 2)
    for as_codes in (True, False):
        path = tmp_path / f"{as_codes}.parquet"
        table.assign(region=regions).to_parquet(path, use_dictionary=as_codes, row_group_size=100_000)
        inputs = read(path, label="y", score="p", settings={"slices": {"by": {"column": "region"}}})
        assert groups(inputs) == [region or "(missing)" for region in regions]
