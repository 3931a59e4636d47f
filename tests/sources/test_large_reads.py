"""Long tables, which are read in several batches and may differ or be faulty near their end."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import reportgen
from tests.sources.reading import read, refusal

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


LINES = 30_000


def lines(last):
    rows = [{"y": n % 2, "score": n / LINES, "day": "2026-01-01T00:00:00"} for n in range(LINES - 1)]
    Path("rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows) + last + "\n")
    return "rows.jsonl"


@pytest.mark.parametrize(
    "last",
    ['{"y": 1, "score": 1}', '{"y": true, "score": "100%"}', '{"score": 1.0, "y": 1.0, "note": "late"}'],
)
def test_a_late_line_may_differ_from_the_first(last):
    test = read(lines(last), settings={"slices": {"day": {"column": "day"}}}).test
    assert test.candidate.score.tolist() == [*(n / LINES for n in range(LINES - 1)), 1.0]
    assert (test.label.sum(), test.slices["day"].names) == (LINES / 2, ("2026-01-01T00:00:00", "(missing)"))


@pytest.mark.parametrize(
    ("last", "says"),
    [('{"y": 1, "y": 0, "score": 1}', "twice"), ('{"y": 1}', "row 30000"), ('{"y": 1, ', "line 30001")],
)
def test_a_late_fault_is_named(last, says):
    assert says in refusal(lines(last))


@pytest.mark.parametrize("at", [150, LINES - 1])
def test_endless_nesting_is_refused(at):
    rows = Path(lines("")).read_text().splitlines()
    rows[at] = '{"y": 1, "score": ' + "[" * 50_000 + "]" * 50_000 + "}"
    Path("rows.jsonl").write_text("\n".join(rows) + "\n")
    assert "is not valid JSON" in refusal("rows.jsonl")
