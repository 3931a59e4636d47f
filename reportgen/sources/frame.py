"""Look up a table's columns by name, filter its rows, and join other tables to it by id."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np
import pyarrow as pa

from reportgen.errors import ReportgenError, listed, quoted, suggestion
from reportgen.findings import about_data
from reportgen.report.model import Finding
from reportgen.sources.column_names import id_candidates, normalised
from reportgen.sources.formats.spark_table import spark_table
from reportgen.sources.formats.table import Table
from reportgen.sources.values.categories import TooManyValuesError, read_categories, rows_holding
from reportgen.sources.values.column import Column, is_null
from reportgen.sources.values.ids import positions_in, read_ids
from reportgen.stats.arrays import Flags, Indices


@dataclass(frozen=True)
class Frame:
    """One table, whose `steps`, such as a row filter or a join, apply to each column as it is read."""

    table: Table
    steps: tuple[Callable[[Column], Column], ...] = ()
    loaded: dict[str, Column] = field(default_factory=dict)
    """The columns as the table gave them, before any step. Frames made by `then` share this cache."""
    _ids: dict[str, pa.Array] = field(default_factory=dict, init=False)

    @property
    def location(self) -> str:
        return self.table.origin.location

    @cached_property
    def _names(self) -> frozenset[str]:
        return frozenset(self.table.names)

    def find(self, name: str | None) -> str | None:
        """Return the table's own spelling of a column's name, or None if it has no such column."""
        if not name:
            return None
        if name.strip() in self._names:
            return name.strip()
        alike = [known for known in self.table.names if normalised(known) == normalised(name)]
        if len(alike) > 1:
            raise ReportgenError(
                f"{self.location}: {quoted(name)} could be {listed(alike)}. Spell it exactly."
            )
        return alike[0] if alike else None

    def names_except(self, names: Iterable[str]) -> list[str]:
        taken = {*map(self.find, names)}
        return [name for name in self.table.names if name not in taken]

    def resolve(self, name: str, key: str) -> str:
        if found := self.find(name):
            return found
        raise ReportgenError(
            f"{key}: no column {quoted(name)} in {self.location}. {suggestion(name, self.table.names)}"
        )

    def columns(self, names: Iterable[str], key: str) -> list[Column]:
        """Return these columns with every step applied. `key` is the setting to blame for an unknown name."""
        names = [self.resolve(name, key) for name in names]
        if unread := [name for name in dict.fromkeys(names) if name not in self.loaded]:
            self.loaded.update(self.table.read(unread))
        columns = [self.loaded[name] for name in names]
        for step in self.steps:
            columns = [*map(step, columns)]
        return columns

    def column(self, name: str, key: str) -> Column:
        return self.columns([name], key)[0]

    def ids(self, name: str) -> pa.Array:
        """Read a column of ids.

        They are cached, as a join and the check for repeated cases both need them.
        """
        if name not in self._ids:
            self._ids[name] = read_ids(self.column(name, "data.id"))
        return self._ids[name]

    def first_rows(self, names: Iterable[str]) -> list[Column]:
        """Return the first rows of these columns, aligned with one another.

        Use this to compare columns, because for a Spark DataFrame `column` gives only the distinct values.
        """
        if spark := spark_table(self.table.parts):
            return spark.first_rows([self.resolve(name, "data") for name in names])
        return [column.head() for column in self.columns(names, "data")]

    def value_counts(self, name: str) -> dict[str, int]:
        """Count the rows that hold each value.

        The result is empty if there are too many values, or nested ones.
        """
        with suppress(ReportgenError, TooManyValuesError):
            spark = spark_table(self.table.parts)
            if counted := spark.value_counts(name) if spark else (self.column(name, "data"), None):
                found = read_categories(counted[0])
                return dict(zip(found.values, map(int, np.bincount(found.index, counted[1])), strict=True))
        return {}

    def holding(self, name: str, values: Sequence[str]) -> "Frame":
        """Keep the rows in which this column has one of these values, however it is spelled."""
        if (spark := spark_table(self.table.parts)) is None:
            return self.then(partial(Column.where, kept=rows_holding(self.column(name, "data"), values)))
        distinct = self.column(name, "data")
        cells = distinct.where(rows_holding(distinct, values)).whole().to_pylist()
        return Frame(replace(self.table, parts={self.location: spark.where(name, cells)}))

    def then(self, step: Callable[[Column], Column]) -> "Frame":
        return replace(self, steps=(*self.steps, step))


@dataclass(frozen=True)
class Cases:
    """The tables of one evaluation, aligned row by row once they are joined.

    Without a table of labels, `candidate` and `labels` are the same table.
    """

    candidate: Frame
    labels: Frame
    models_apart: Mapping[str, Frame] = field(default_factory=dict)
    """For each model that has a table of its own, such as a champion, that table by the model's name."""
    are_cells: bool = False
    """Whether each row is a cell from Spark that stands for many, with columns such as `CELL_ROWS`."""

    @property
    def has_labels_apart(self) -> bool:
        return self.labels.table is not self.candidate.table

    def frame_of(self, model: str) -> Frame:
        return self.models_apart.get(model, self.candidate)

    @property
    def names(self) -> list[str]:
        """The names of the columns in the candidate's table and in the table of labels."""
        return [*dict.fromkeys([*self.candidate.table.names, *self.labels.table.names])]

    def frame_with(self, name: str) -> Frame:
        """Return the table that has this column, preferring the candidate's table to that of the labels."""
        return self.labels if not self.candidate.find(name) and self.labels.find(name) else self.candidate

    def column(self, name: str, key: str) -> Column:
        return self.frame_with(name).column(name, key)

    def where(self, kept: Flags) -> "Cases":
        step = partial(Column.where, kept=kept)
        apart = {model: frame.then(step) for model, frame in self.models_apart.items()}
        return Cases(self.candidate.then(step), self.labels.then(step), apart, self.are_cells)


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
