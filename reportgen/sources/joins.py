"""Join a table of labels or a champion's table to the predictions, by id."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from reportgen.errors import ReportgenError, listed, quoted
from reportgen.findings import about_data
from reportgen.report.model import Finding
from reportgen.sources.column_names import id_candidates
from reportgen.sources.frame import Cases, Frame
from reportgen.sources.values.column import is_null
from reportgen.sources.values.ids import positions_in
from reportgen.stats.arrays import Flags, Indices

_EXAMPLES = 5


def join_tables(cases: Cases, id_name: str, findings: list[Finding]) -> Cases:
    """Put the rows of the labels' and the champion's tables in the order of the candidate's."""
    candidate, labels = cases.candidate, cases.labels
    if cases.has_labels_apart:
        labels, unused = join_labels(candidate, labels, id_name)
        findings += [about_data.LABELS_UNUSED(unused=unused)] if unused else []
    apart = {model: _join_model(candidate, frame, id_name) for model, frame in cases.models_apart.items()}
    return Cases(candidate, labels, apart)


def join_labels(predictions: Frame, labels: Frame, id_name: str) -> tuple[Frame, int]:
    """Return the labels in the order of the predictions, and how many labels have no prediction."""
    ids, others = _complete_ids(predictions, id_name), _complete_ids(labels, id_name)
    positions = positions_in(ids, others)
    unused = _unused(others, positions)
    if unused.any():  # A repeated id always shows here, as only its first row can be matched.
        _refuse_repeats(labels, others)
    if unused.all():
        raise ReportgenError(
            f"data.labels_from: {labels.location} has none of the ids of {predictions.location}: "
            f"{_examples(others, unused)} against {_examples(ids, positions < 0)}. "
            "Check data.id, and that both spell ids alike."
        )
    return _aligned(labels, positions, ids), int(np.count_nonzero(unused))


def _join_model(candidate: Frame, champion: Frame, id_name: str) -> Frame:
    """Align a champion's table, which must have exactly the candidate's ids.

    Its id column may have another name. The task's reader then checks the match by the table's labels.
    """
    their_name = champion.find(id_name) or next(iter(id_candidates(champion.table.names)), id_name)
    ids, others = _complete_ids(candidate, id_name), _complete_ids(champion, their_name)
    positions = positions_in(ids, others)
    unused = _unused(others, positions)
    if len(positions) != len(unused) or unused.any():
        _refuse_repeats(candidate, ids)
        _refuse_repeats(champion, others)
    if candidate.steps and unused.any():
        # The champion may also hold the cases that `data.where` has left out.
        unused &= positions_in(others, replace(candidate, steps=()).ids(id_name)) < 0
    unmatched = [
        f"only in {frame.location}: {_examples(values, rows)}"
        for frame, values, rows in ((candidate, ids, positions < 0), (champion, others, unused))
        if rows.any()
    ]
    if unmatched:
        raise ReportgenError(
            f"champion.source: the two models were scored on different rows. Ids {'; '.join(unmatched)}. "
            "Score both on the same cases."
        )
    return _aligned(champion, positions, ids)


def require_same_id_name(frame: Frame, id_name: str | None) -> None:
    """Check a model's table that has no labels, where only the id's name can show that the join is right."""
    if not frame.find(id_name):
        raise ReportgenError(
            f"data.id: no column {quoted(id_name)} in {frame.location}, and no labels there to show "
            "that another column means the same cases. Give the id the same name in both tables."
        )


def _complete_ids(frame: Frame, name: str) -> pa.Array:
    if (ids := frame.ids(name)).null_count:
        column = frame.column(name, "data.id")
        raise ReportgenError(
            f"{column.title}, {column.place(int(is_null(ids).argmax()))}: the id is missing, so the row "
            "cannot be joined. Fill it in, or delete the row."
        )
    return ids


def _refuse_repeats(frame: Frame, ids: pa.Array) -> None:
    if (again := positions_in(ids, ids) != np.arange(len(ids))).any():
        raise ReportgenError(
            f"{frame.location}: duplicate ids: {_examples(ids, again)}. A join needs one row per id, so "
            "remove the repeats or choose another data.id."
        )


def _examples(ids: pa.Array, rows: Flags) -> str:
    chosen = ids.filter(rows)
    more = f" and {len(chosen) - _EXAMPLES:,} more" if len(chosen) > _EXAMPLES else ""
    return listed(chosen[:_EXAMPLES].to_pylist()) + more


def _aligned(frame: Frame, positions: Indices, ids: pa.Array) -> Frame:
    return frame.then(lambda column: column.take(positions, lambda row: f"id {quoted(ids[row].as_py())}"))


def _unused(others: pa.Array, positions: Indices) -> Flags:
    """Return the rows of the other table that no position points to."""
    unused = np.ones(len(others) + 1, bool)
    unused[positions] = False  # A position of -1 lands on the extra entry at the end.
    return unused[:-1]
