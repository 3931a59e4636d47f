"""Find rows that repeat a case: by an id, by a row number, or by their position beside a column of seeds."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.errors import ReportgenError
from reportgen.findings import about_data
from reportgen.predictions import Labels
from reportgen.report.model import Finding
from reportgen.sources.column_names import (
    ANY_MODELS,
    INDEXES,
    REPEATS,
    ROUNDS,
    are_equally_large,
    columns_named,
    normalised,
    unnamed_id,
)
from reportgen.sources.frame import Cases, Frame
from reportgen.sources.roles import Roles
from reportgen.sources.values.categories import TooManyValuesError, read_categories
from reportgen.sources.values.column import is_null
from reportgen.sources.values.ids import Fingerprints, fingerprints
from reportgen.stats.arrays import Flags, Indices, first_rows
from reportgen.stats.sample import Sample


@dataclass(frozen=True)
class CaseIds:
    values: pa.Array
    are_named: bool
    """Whether the settings name the column. One that they do not name may only number its file's rows."""

    @cached_property
    def fingerprints(self) -> Fingerprints:
        return fingerprints(self.values)

    @property
    def may_number_rows(self) -> bool:
        return bool(pa.types.is_integer(self.values.type) and pc.max(self.values).as_py() <= len(self.values))

    def same_case(self) -> Indices | None:
        """Number each row's case from zero, or return None if no id repeats.

        A row with no id is a case of its own.
        """
        absent = is_null(self.values)
        # Sorting the fingerprints takes a fraction of the memory that a hash table of the ids would.
        in_order = self.fingerprints[~absent]
        in_order.sort()
        if not (in_order[1:] == in_order[:-1]).any():
            return None
        distinct, numbered = np.unique(self.fingerprints[~absent], return_inverse=True)
        cases = len(distinct) + np.cumsum(absent) - 1
        cases[~absent] = numbered
        return cases


def read_case_ids(frame: Frame, roles: Roles) -> CaseIds | None:
    """Read the ids of the cases. A column such as `id` is used even if the settings do not name it."""
    if roles.id:
        return CaseIds(frame.ids(roles.id), are_named=True)
    with suppress(ReportgenError):
        if name := unnamed_id(frame.table.names):
            return CaseIds(frame.ids(name), are_named=False)
    return None


class Repeats(NamedTuple):
    finding: Finding
    same_case: Indices | None
    """Each row's case, numbered from zero, or None if nothing shows which rows are the same."""
    is_beside_rounds: bool = False
    """Whether the table has a column, such as `seed`, that may mark reruns."""

    def rerun_cases(self, label: Labels, fold: Indices) -> Indices | None:
        """Return each row's case if a cross-validation predicted the same cases again, or else None.

        Ids also repeat if they start again in each fold, but then the labels differ, or if a subject has
        several cases, but then no seed or change of fold tells the rows apart.
        """
        if self.same_case is None:
            return None
        first = first_rows(self.same_case)
        are_told_apart = self.is_beside_rounds or (fold != fold[first]).any()
        return self.same_case if are_told_apart and same_labels(label, label[first]).all() else None


def find_repeats(cases: Cases, roles: Roles, ids: CaseIds | None, label: Labels) -> Repeats | None:
    """Look for repeated cases in every way. If several ways find some, return the one that finds the most."""
    # In a table of counts, a column that no setting names may well repeat on purpose.
    if (roles.cluster and not roles.fold) or (roles.count and not roles.id):
        return None
    found = [_repeats(same)] if ids and (same := ids.same_case()) is not None else []
    rounds = {} if roles.count else _rounds(cases.candidate, roles)
    if not roles.count:
        found += [*_by_index(cases.candidate, label, beside_rounds=bool(rounds)), *_by_place(rounds, label)]
    if found:
        most = max(found, key=lambda repeats: float(repeats.finding.values["repeated"]))
        return most._replace(is_beside_rounds=bool(rounds))
    for name in () if roles.id else columns_named(rounds, REPEATS):
        if are_equally_large(sizes := np.bincount(rounds[name]).tolist()):
            return Repeats(about_rounds(name, sizes), None)
    return None


def about_rounds(name: str, sizes: list[int]) -> Finding:
    return about_data.REPEATED_IDS(column=name, repeated=sum(sizes) - max(sizes), total=sum(sizes))


def _repeats(same_case: Indices, **sign: str) -> Repeats:
    repeated = len(same_case) - int(same_case.max()) - 1
    return Repeats(about_data.REPEATED_IDS(**sign, repeated=repeated, total=len(same_case)), same_case)


def _rounds(frame: Frame, roles: Roles) -> dict[str, Indices]:
    """Return each row's group in every column, such as `seed`, that may mark reruns of the cases."""
    judged, rounds = {*map(frame.find, [*roles.judged_columns, roles.fold])}, {}
    for name in columns_named(frame.table.names, REPEATS, ROUNDS, ANY_MODELS):
        with suppress(ReportgenError, TooManyValuesError):
            if name not in judged and len((found := read_categories(frame.column(name, "data"))).values) > 1:
                rounds[name] = found.index
    return rounds


def _by_index(frame: Frame, label: Labels, *, beside_rounds: bool) -> Iterator[Repeats]:
    """Find repeats by a column of row numbers.

    Numbers that start again in each fold repeat too, but rows that share one then have unrelated labels.
    """
    names = columns_named(frame.table.names, INDEXES)
    if beside_rounds:
        others = [
            name for name in frame.table.names if normalised(name).endswith("_id") and name not in names
        ]
        names += [name for name in others if not columns_named([name], ANY_MODELS)]
    for name in names:
        with suppress(ReportgenError):
            same = CaseIds(frame.ids(name), are_named=False).same_case()
            if same is not None and _labels_follow(same, label):
                yield _repeats(same, column=name)


def _by_place(rounds: dict[str, Indices], label: Labels) -> Iterator[Repeats]:
    """Find repeats without an id: seeds that have the same labels in the same order share their cases."""
    stacked = {name: one for name, one in rounds.items() if are_equally_large(np.bincount(one).tolist())}
    if len(stacked) > 1:
        together = np.unique(np.column_stack([*stacked.values()]), axis=0, return_inverse=True)[1]
        stacked[", ".join(stacked)] = together.ravel()
    for name, index in stacked.items():
        sizes, place = np.bincount(index), np.empty(len(index), np.intp)
        starts = np.repeat(sizes.cumsum() - sizes, sizes)
        place[np.argsort(index, kind="stable")] = np.arange(len(index)) - starts
        if sizes.min() > 1 and _labels_follow(place, label):
            yield _repeats(place, column=name)


def _labels_follow(same_case: Indices, label: Labels) -> bool:
    """Say whether repeats share their first row's label at a rate halfway from chance to always, or more."""
    first = first_rows(same_case)
    again = np.flatnonzero(first != np.arange(len(first)))
    if same_labels(label, label[:1]).all():
        return False
    others = np.random.default_rng(0).permutation(len(label))[: len(again)]
    chance = same_labels(label[again], label[others]).mean()
    return bool(same_labels(label[again], label[first[again]]).mean() >= (1 + chance) / 2)


def same_labels(ours: Labels, theirs: Labels) -> Flags:
    same: Flags = (ours == theirs).reshape(len(ours), -1).all(axis=1)
    return same


def each_case_once(sample: Sample, same_case: Indices) -> Sample:
    """Make the rows of one case a cluster, unless they are in one, and share the case's weight among them."""
    share = 1 / np.bincount(same_case)[same_case]
    return replace(
        sample,
        cluster=same_case if sample.cluster is None else sample.cluster,
        weight=share if sample.weight is None else share * sample.weight,
    )
