"""JSON lines whose last line differs from the many before it."""

import json
from pathlib import Path

import pytest

from tests.sources.reading import groups, read, refusal

ROWS = 3_000


def lines(last):
    rows = [{"y": n % 2, "score": n / ROWS, "day": "2026-01-01T00:00:00"} for n in range(ROWS - 1)]
    Path("rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows) + last + "\n")
    return "rows.jsonl"


@pytest.mark.parametrize(
    "last",
    ['{"y": 1, "score": 1}', '{"y": true, "score": "100%"}', '{"score": 1.0, "y": 1.0, "note": "late"}'],
)
def test_a_late_line_may_differ_from_the_first(last):
    test = read(lines(last), settings={"slices": {"day": {"column": "day"}}}).test
    assert test.candidate.score.tolist() == [*(n / ROWS for n in range(ROWS - 1)), 1.0]
    assert (test.label.sum(), test.slices["day"].names) == (ROWS / 2, ("2026-01-01T00:00:00", "(missing)"))


@pytest.mark.parametrize(
    ("last", "says"),
    [
        ('{"y": 1, "y": 0, "score": 1}', "twice"),
        ('{"y": 1}', "row 3000"),
        ('{"y": 1, ', "line 3001"),
        ("7", "row 3000, "),
    ],
)
def test_a_late_fault_is_named(last, says):
    assert says in refusal(lines(last))


def test_a_column_that_starts_late_is_missing_in_the_rows_before():
    path = lines('{"y": 1, "score": 1, "note": "late"}')
    assert groups(read(path, settings={"slices": {"by": {"column": "note"}}})) == ["(missing)"] * (
        ROWS - 1
    ) + ["late"]


@pytest.mark.parametrize("at", [150, ROWS - 1])
def test_endless_nesting_is_refused(at):
    rows = Path(lines("")).read_text().splitlines()
    rows[at] = '{"y": 1, "score": ' + "[" * 50_000 + "]" * 50_000 + "}"
    Path("rows.jsonl").write_text("\n".join(rows) + "\n")
    assert "is not valid JSON" in refusal("rows.jsonl")
