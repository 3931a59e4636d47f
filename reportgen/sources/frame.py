"""Look up a table's columns by name, with the joins and row filters so far applied to them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np
import pyarrow as pa

from reportgen.errors import ReportgenError, listed, quoted, suggestion
from reportgen.sources.column_names import normalised
from reportgen.sources.formats.spark_table import spark_table
from reportgen.sources.formats.table import Table
from reportgen.sources.values.categories import TooManyValuesError, read_categories, rows_holding
from reportgen.sources.values.column import Column
from reportgen.sources.values.ids import read_ids
from reportgen.stats.arrays import Flags


@dataclass(frozen=True)
class Frame:
    """One table, with `steps` such as a row filter or a join that are applied to each column as it
    is read.
    """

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
    """Whether each row is a cell from Spark that stands for many, with the `CELL_` columns of
    `weights_and_costs`.
    """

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
