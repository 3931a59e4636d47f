"""The first and the last day of `data.date`, in each form that a date can have."""

from datetime import date

import pyarrow as pa
import pytest

from tests.sources.reading import FIVE, read, refusal


def dated(last, first, kind=None):
    return FIVE | {"day": pa.array([last, None, first, last, first], kind)}


@pytest.mark.parametrize(
    "cells",
    [
        ("2026-03-31 23:59:59.9999", "2026-03-01"),
        ("2026-03-31T23:30:00-05:00", "2026-03-01T00:10:00+09:00"),
        ("31/03/2026 24:00", "01/03/2026 1:00 pm"),
        (46112.9999999, 46082.0),
        (1775001599999999999, 1772323200000000000),
        (1775012400, 1772341200, pa.timestamp("s", "America/New_York")),
        (date(2026, 3, 31), date(2026, 3, 1)),
    ],
    ids=str,
)
def test_a_moment_counts_on_the_day_that_it_shows(cells):
    assert read(dated(*cells), date="day").period == (date(2026, 3, 1), date(2026, 3, 31))


@pytest.mark.parametrize(
    ("cells", "problem"),
    [
        ((0, 2**31 - 1, pa.date32()), "row 3: the year is out of range"),
        (("2026-03-31", "0000-01-01"), "row 3: the year is out of range"),
        ((-170000000, -170000001), "is not a date"),
        ((None, None, pa.string()), "every date is missing"),
    ],
)
def test_dates_that_give_no_period_are_refused(cells, problem):
    assert problem in refusal(dated(*cells), date="day")
