"""Lining up another table's rows with the predictions, by id."""

from dataclasses import replace

import numpy as np

from reportgen.errors import ReportgenError, listed, quoted
from reportgen.findings import about_data
from reportgen.report.model import Finding
from reportgen.sources.columns.frame import Cases, Frame
from reportgen.sources.layouts import id_candidates
from reportgen.sources.values.arrow_numpy import nulls, to_arrow
from reportgen.sources.values.column import Column
from reportgen.sources.values.ids import Ids, read_ids
from reportgen.stats.arrays import Flags, Indices
from reportgen.stats.cores import meanwhile

_EXAMPLES = 5


def joined(cases: Cases, id_name: str, findings: list[Finding]) -> Cases:
    candidate, labels = cases.candidate, cases.labels
    if cases.has_labels_apart:
        labels, unused = join_labels(candidate, labels, id_name)
        findings += [about_data.LABELS_UNUSED(unused=unused)] if unused else []
    apart = {model: _join_model(candidate, frame, id_name) for model, frame in cases.models_apart.items()}
    return Cases(candidate, labels, apart)


def join_labels(predictions: Frame, labels: Frame, id_name: str) -> tuple[Frame, int]:
    """The labels in the order of the predictions, and how many labels have no prediction."""
    ids, others = _both_ids(predictions, id_name, labels, id_name)
    _refuse_repeats(labels, others)
    positions = ids.positions_in(others)
    unused = _unused(others, positions)
    if unused.all():
        raise ReportgenError(
            f"data.labels_from: {labels.location} has none of the ids of {predictions.location}: "
            f"{_examples(others, unused)} against {_examples(ids, positions < 0)}. "
            "Check data.id, and that both spell ids alike."
        )
    return _aligned(labels, positions, ids), int(np.count_nonzero(unused))


def _join_model(candidate: Frame, champion: Frame, id_name: str) -> Frame:
    """The champion may have another name for the id. Its labels must then bear the match out."""
    their_name = champion.find(id_name) or next(iter(id_candidates(champion.table.names)), id_name)
    ids, others = _both_ids(candidate, id_name, champion, their_name)
    positions = ids.positions_in(others)
    unused = _unused(others, positions)
    if len(positions) != len(unused) or unused.any():
        _refuse_repeats(candidate, ids)
        _refuse_repeats(champion, others)
    if candidate.steps and unused.any():
        # The champion may also hold the cases that `data.where` has left out.
        unused &= others.positions_in(replace(candidate, steps=()).ids(id_name)) < 0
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


def _both_ids(ours: Frame, name: str, theirs: Frame, their_name: str) -> tuple[Ids, Ids]:
    """Theirs are not kept with their frame, as nothing needs them after the join."""
    column = theirs.column(their_name, "data.id")
    others = meanwhile(lambda: _indexed(Ids(read_ids(column)), column), column.rows)
    return _indexed(ours.ids(name), ours.column(name, "data.id")), others()


def _indexed(ids: Ids, column: Column) -> Ids:
    if ids.values.null_count:
        raise ReportgenError(
            f"{column.title}, {column.place(int(nulls(ids.values).argmax()))}: the id is missing, so the row "
            "cannot be joined. Fill it in, or delete the row."
        )
    return ids.indexed()


def _refuse_repeats(frame: Frame, ids: Ids) -> None:
    if ids.may_repeat and (again := ids.positions_in(ids) != np.arange(len(ids.values))).any():
        raise ReportgenError(
            f"{frame.location}: duplicate ids: {_examples(ids, again)}. A join needs one row per id, so "
            "remove the repeats or choose another data.id."
        )


def _examples(ids: Ids, rows: Flags) -> str:
    chosen = ids.values.filter(to_arrow(rows))
    more = f" and {len(chosen) - _EXAMPLES:,} more" if len(chosen) > _EXAMPLES else ""
    return listed(chosen[:_EXAMPLES].to_pylist()) + more


def _aligned(frame: Frame, positions: Indices, ids: Ids) -> Frame:
    values = ids.values
    return frame.then(lambda column: column.take(positions, lambda row: f"id {quoted(values[row].as_py())}"))


def _unused(others: Ids, positions: Indices) -> Flags:
    unused = np.ones(len(others.values) + 1, bool)
    unused[positions] = False  # -1 marks the spare place.
    return unused[:-1]
