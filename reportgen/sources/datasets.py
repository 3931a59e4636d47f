"""Find and read the further data sets of a report, such as the training rows."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from reportgen.errors import ReportgenError, listed, quoted
from reportgen.findings import about_data, about_datasets
from reportgen.predictions import CANDIDATE, Dataset
from reportgen.report.model import Finding
from reportgen.settings.data_sections import TEST, DatasetSettings
from reportgen.settings.model import MAX_DATASETS, Settings
from reportgen.sources.column_names import includes_training, split_of
from reportgen.sources.formats.spark_table import spark_table
from reportgen.sources.formats.table import Table
from reportgen.sources.frame import Cases, Frame, join_tables
from reportgen.sources.pipeline import Reading, read_predictions, shared_cases
from reportgen.sources.roles import Roles
from reportgen.sources.row_filters import (
    Where,
    check_pooling,
    filter_after_joins,
    filter_before_joins,
    holds_other_rows,
    only_split_column,
    rows_in_both,
)
from reportgen.sources.task_readers import reader_for
from reportgen.sources.values.categories import spelling_key
from reportgen.sources.values.ids import positions_in


class OpenDataset(NamedTuple):
    settings: DatasetSettings
    """The set's settings as the report will store them, with any MLflow alias resolved."""
    table: Table | None = None
    """The set's own table, or None if its rows are in the table of the test data."""
    is_inferred: bool = False
    """Whether the set comes from a column of splits that no setting names."""


def with_splits_inferred(
    whole: Cases, roles: Roles, named: Mapping[str, OpenDataset]
) -> tuple[Roles, dict[str, OpenDataset]]:
    """Choose the test rows by a column of splits, and make a data set of each other split.

    Nothing is chosen unless exactly one value means the test data. Reading then asks the user.
    """
    datasets = dict(named)
    found = only_split_column(whole, roles)
    if found is None or len(tests := [value for value, split in found[1].items() if split == TEST]) != 1:
        return roles, datasets
    column, splits = found
    claimed = {
        spelling_key(value)
        for each in named.values()
        if each.table is None
        for name, values in each.settings.where.items()
        if whole.frame_with(name).find(name) == column
        for value in values
    }
    for value, split in splits.items():
        if split == TEST or spelling_key(value) in claimed:
            continue
        # A flag such as `is_train` has the values 0 and 1, which would make poor names.
        name = value if split_of(value) or split != "train" else "train"
        given = named.get(name, OpenDataset(DatasetSettings(), is_inferred=True))
        if given.table is None and not given.settings.where:
            where = {**{key: tuple(values) for key, values in roles.where.items()}, column: (value,)}
            datasets[name] = given._replace(settings=given.settings.model_copy(update={"where": where}))
    if len(datasets) > MAX_DATASETS:
        return roles, dict(named)
    return replace(roles, where={**roles.where, column: (tests[0],)}), datasets


class _Place(NamedTuple):
    """The tables that hold the rows of a set, and the filter that chooses them."""

    tables: Cases
    where: Where

    @property
    def joined_tables(self) -> list[Frame]:
        """The tables of labels and of the champion that are joined to these rows by id."""
        every = (self.tables.labels, *self.tables.models_apart.values())
        return [each for each in every if each is not self.tables.candidate]

    def rows_also_in(self, other: "_Place") -> int:
        is_one_table = self.tables.candidate is other.tables.candidate
        return rows_in_both(self.tables, self.where, other.where) if is_one_table else 0

    def may_join_rows_of(self, other: "_Place", joined: Frame) -> bool:
        """Say whether both sets are joined to this table, with no filter to give them different rows."""
        ours, theirs = self._filters_on(joined), other._filters_on(joined)
        are_apart = any(ours[name].isdisjoint(theirs[name]) for name in ours.keys() & theirs.keys())
        return not are_apart and any(joined is each for each in other.joined_tables)

    def _filters_on(self, joined: Frame) -> dict[str, set[str]]:
        return {
            found: {*map(spelling_key, values)}
            for name, values in self.where.items()
            if (found := joined.find(name)) and not holds_other_rows(joined, {name: values})
        }


class _ReadSet(NamedTuple):
    """The test rows or a further set."""

    place: _Place
    reading: Reading
    is_training: bool = False

    def cases_also_in(self, other: "_ReadSet") -> int:
        """Count the cases that two sets share, by their ids or by the rows that they take from one table."""
        return shared_cases(self.reading, other.reading) or self.place.rows_also_in(other.place)


@dataclass(frozen=True)
class DatasetReader:
    """Reads data sets with the columns, classes and scale that were settled on the test rows."""

    settings: Settings
    whole: Cases
    """The tables of the test data, before any rows were chosen."""
    roles: Roles
    test: Reading
    tuning: Reading | None

    def read_all(self, opened: Mapping[str, OpenDataset]) -> tuple[dict[str, Dataset], list[Finding]]:
        """Return the sets by name, and the findings that they raise about the test rows."""
        sets = {TEST: _ReadSet(_Place(self.whole, self.roles.where), self.test)}
        for name, each in opened.items():
            with _blamed_on(name, each):
                if read := self._read(name, each, sets):
                    sets[name] = read
        gated = {name for gate in self.settings.gates.values() for name in gate.datasets}
        datasets = {}
        for name, one in sets.items():
            if name == TEST:
                continue
            reading = one.reading
            findings = [*reading.findings, *reading.findings_on_rows]
            if name in gated and not one.is_training:
                findings += [*_overlaps_with_training(one, sets), *self._tuned_on(one, sets[TEST])]
            table = opened[name].table
            datasets[name] = Dataset(
                reading.predictions,
                is_training=one.is_training,
                origin=table.hashed_origin() if table else None,
                findings=tuple(findings),
                unscored=reading.unscored,
                same_case=reading.repeats.same_case if reading.repeats else None,
                period=reading.period,
            )
        return datasets, list(_overlaps_with_training(sets[TEST], sets))

    def _read(self, name: str, opened: OpenDataset, earlier: Mapping[str, _ReadSet]) -> _ReadSet | None:
        """Return a set's rows, or None for a split to leave out."""
        asked, table = opened.settings, opened.table
        if table is None and not asked.where:
            raise ReportgenError(
                "nothing says where its rows are. Give it a source, or choose rows with where."
            )
        tables = self._tables(name, table)
        place = _Place(tables, asked.where)
        outputs = {
            model: output
            for model, output in self.roles.outputs.items()
            if model == CANDIDATE or self._is_compared_with_champion(name)
        }
        roles = replace(self.roles, outputs=outputs, where=asked.where, slices={}, explore=(), fold=None)
        roles = replace(roles, id=tables.candidate.find(roles.id))
        if roles.date and not tables.frame_with(roles.date).find(roles.date):
            roles = replace(roles, date=None)
        if _is_spark(tables):
            reading, marks = self._from_spark(tables, roles)
        elif cases := _chosen_cases(tables, roles, is_optional=opened.is_inferred):
            _refuse_doubtful_joins(place, cases.candidate, roles, earlier)
            marks = check_pooling(cases, roles)
            reading = read_predictions(cases, roles, reader_for(roles.task), self.test.predictions)
        else:
            return None
        file = Path(table.origin.location).name if table else ""
        is_marked = any(each.code == about_data.TRAINING_ROWS.code for each in marks)
        is_training = asked.training or is_marked or includes_training(name) or split_of(file) == "train"
        return _ReadSet(place, reading, is_training)

    def _is_compared_with_champion(self, name: str) -> bool:
        return any(gate.dataset == name and gate.needs_champion for gate in self.settings.gates.values())

    def _tables(self, name: str, table: Table | None) -> Cases:
        apart = self.whole.models_apart if self._is_compared_with_champion(name) else {}
        if table is None:
            return replace(self.whole, models_apart=apart)
        own = Frame(table)
        has_labels = own.find(self.roles.label) not in (None, *self.roles.outputs[CANDIDATE].columns)
        return Cases(own, own if has_labels or not self.whole.has_labels_apart else self.whole.labels, apart)

    def _from_spark(self, tables: Cases, roles: Roles) -> tuple[Reading, list[Finding]]:
        from reportgen.sources.spark.counting import read_from_spark

        findings, test = list[Finding](), self.test.predictions
        _, reading = read_from_spark(self.settings, tables, roles, findings)
        if (classes := reading.predictions.classes) != test.classes:
            raise ReportgenError(
                f"it has the classes {listed(classes)}, and the test data {listed(test.classes)}. Name them "
                "all in data.classes."
            )
        if reading.predictions.grids and any(
            not isinstance(one, float) for one in self.settings.thresholds.values()
        ):
            raise ReportgenError(
                "Spark rounds these scores before the threshold rules are solved, so their counts would "
                "not be exact. Fix the thresholds, or give these rows as a file."
            )
        repeats = [each for each in findings if each.code == about_data.REPEATED_IDS.code]
        return replace(reading, findings=[*reading.findings, *repeats]), findings

    def _tuned_on(self, one: _ReadSet, test: _ReadSet) -> Iterator[Finding]:
        """Yield a finding if the set holds cases on which threshold rules were solved."""
        if shared := shared_cases(one.reading, self.tuning) if self.tuning else one.cases_also_in(test):
            yield about_data.TUNING_OVERLAP(shared=shared, total=len(one.reading.predictions.label))


def _overlaps_with_training(one: _ReadSet, sets: Mapping[str, _ReadSet]) -> Iterator[Finding]:
    for name in sorted(sets):
        if sets[name].is_training and (shared := one.cases_also_in(sets[name])):
            yield about_datasets.DATASETS_OVERLAP(shared=shared, dataset=name)


def _refuse_doubtful_joins(place: _Place, rows: Frame, roles: Roles, others: Mapping[str, _ReadSet]) -> None:
    """Refuse labels or champion's outputs that may be those of other cases than these rows.

    Ids may start again in each set, and another set's rows then join without a fault.
    """
    for joined in place.joined_tables:
        if holds_other_rows(joined, place.where):
            raise ReportgenError(f"{joined.location} holds only other rows than these. Add them to it.")
        for name, other in others.items():
            if not (other.reading.ids and place.may_join_rows_of(other.place, joined)):
                continue
            is_shared = positions_in(rows.ids(roles.id or ""), other.reading.ids.values) >= 0
            if is_shared.sum() > place.rows_also_in(other.place):
                raise ReportgenError(
                    f"{quoted(name)} has some of the same ids, and {joined.location} does not say which rows "
                    "it means. Give each case its own id, or give every table a column that names the set, "
                    "and choose each set's rows by it with where."
                )


def _is_spark(tables: Cases) -> bool:
    return spark_table(tables.candidate.table.parts) is not None


def _chosen_cases(tables: Cases, roles: Roles, *, is_optional: bool) -> Cases | None:
    """Return a set's joined rows, or None for an optional set that has no outputs or no labels."""
    cases = filter_before_joins(tables, roles.where, [])
    outputs = (cases.column(name, "data") for name in roles.outputs[CANDIDATE].columns or roles.grades)
    if is_optional and all(column.empty_rows().all() for column in outputs):
        return None
    may_lack_labels = is_optional and tables.has_labels_apart
    if may_lack_labels and holds_other_rows(tables.labels, roles.where):
        return None
    cases = join_tables(cases, roles.id or "", [])
    if may_lack_labels and holds_other_rows(cases.labels, roles.where):
        return None
    return filter_after_joins(cases, roles.where, [])


@contextmanager
def _blamed_on(name: str, opened: OpenDataset) -> Iterator[None]:
    """Say which data set a mistake is in, or its message would seem to be about the test rows."""
    try:
        yield
    except ReportgenError as error:
        if not opened.is_inferred:
            message = str(error).replace("data.where", f"datasets.{name}.where")
            raise ReportgenError(f"datasets.{name}: {message}") from error
        raise ReportgenError(
            f"In the split {quoted(name)}: {error}\n"
            "To leave that split out, choose the test rows with data.where."
        ) from error
