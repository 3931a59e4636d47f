import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reportgen.sources.values.ids import cases_sha256, fingerprints, positions_in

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
