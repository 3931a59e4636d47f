"""`data.where`: the rows that the settings choose, in each table that has the column."""

from collections.abc import Mapping, Sequence

from reportgen.errors import ReportgenError, quoted, suggestion
from reportgen.findings import about_data
from reportgen.report.model import Finding
from reportgen.sources.columns.frame import Cases, Frame
from reportgen.sources.values.categories import natural_order, rows_holding, spelling_key

Where = Mapping[str, Sequence[str]]


def chosen_before_joins(cases: Cases, where: Where, findings: list[Finding]) -> Cases:
    """By the columns of the predictions. Ids may start again in each split, so other tables go first too."""
    own = {name: values for name, values in where.items() if cases.frame_with(name) is cases.candidate}
    candidate = cases.candidate
    for name, values in own.items():
        findings.append(_about_choice(candidate, name, values))
        candidate = candidate.holding(candidate.resolve(name, "data.where"), values)
    labels = chosen_alike(cases.labels, own) if cases.has_labels_apart else candidate
    apart = {model: chosen_alike(frame, own) for model, frame in cases.models_apart.items()}
    return Cases(candidate, labels, apart)


def chosen_after_joins(cases: Cases, where: Where, findings: list[Finding]) -> Cases:
    """By the columns that only the table of labels has."""
    for name, values in where.items():
        if not cases.candidate.find(name):
            findings.append(_about_choice(cases.labels, name, values))
            cases = cases.where(rows_holding(cases.column(name, "data.where"), values))
    return cases


def chosen_alike(frame: Frame, where: Where) -> Frame:
    """Of a further table. One that has none of a column's values, such as another split, stays whole."""
    for name, values in where.items():
        if (found := frame.find(name)) and not _keys(frame.value_counts(found)).isdisjoint(_keys(values)):
            frame = frame.holding(found, values)
    return frame


def _about_choice(frame: Frame, name: str, values: Sequence[str]) -> Finding:
    """A value that no row has is refused, as a slip in a list would leave rows out unseen."""
    column = frame.column(name, "data.where")
    if not (counts := frame.value_counts(column.name)):
        raise ReportgenError(
            f"data.where: {column.title} does not hold a few plain values. Choose rows by a column of groups."
        )
    for value in values:
        if spelling_key(value) not in _keys(counts):
            raise ReportgenError(
                f"data.where: no row to judge has {quoted(value)} in {column.title}. "
                f"{suggestion(value, sorted(counts, key=natural_order))}"
            )
    left_out = sum(count for value, count in counts.items() if spelling_key(value) not in _keys(values))
    return about_data.ROWS_CHOSEN(column=column.name, values=" / ".join(values), rows=left_out)


def _keys(values: Sequence[str] | Mapping[str, int]) -> set[str]:
    return {*map(spelling_key, values)}
