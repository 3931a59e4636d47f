import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from reportgen.sources.values.ids import Ids

# "a" and "a\0" share a fingerprint, so only the ids themselves tell them apart.
texts = st.text("aé1\0", min_size=1, max_size=3)
columns = st.one_of(st.lists(kind | st.none(), min_size=1) for kind in (texts, st.integers(-2, 12)))


def ids_of(values):
    is_text = any(isinstance(value, str) for value in values)
    return Ids(pa.array(values, pa.large_string() if is_text else pa.int64()))


@given(columns, columns)
def test_each_id_is_found_where_it_first_is_among_the_others(ours, theirs):
    first = {str(value): at for at, value in reversed(list(enumerate(theirs))) if value is not None}
    found = ids_of(ours).positions_in(ids_of(theirs))
    assert found.tolist() == [first.get(str(value), -1) for value in ours]


def test_a_fingerprint_does_not_depend_on_the_other_ids():
    values = ["case-1", "案件", None, "x" * 2_000_000, "case-1000"]
    assert ids_of(values).fingerprints[[0, 1, 4]].tolist() == [
        ids_of([values[at]]).fingerprints[0] for at in (0, 1, 4)
    ]
