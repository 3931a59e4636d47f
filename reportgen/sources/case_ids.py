"""What the ids of a table show: which rows are the same case, and which cases these are."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from reportgen.errors import ReportgenError
from reportgen.sources.columns.frame import Frame
from reportgen.sources.columns.roles import Roles
from reportgen.sources.layouts import unnamed_id
from reportgen.sources.values.arrow_numpy import nulls, to_numpy
from reportgen.sources.values.ids import Fingerprints, Ids, cases_sha256
from reportgen.stats.arrays import Flags, Indices


@dataclass(frozen=True)
class CaseIds:
    ids: Ids
    are_named: bool
    """By the settings. If not, the column may only number the rows of its file."""

    def fingerprinter(self) -> Callable[[], Fingerprints]:
        """It keeps one array, and not all that a join has sorted. Unnamed ids may never be needed."""
        if self.are_named:
            prints = self.ids.fingerprints
            return lambda: prints
        values = self.ids.values
        return lambda: Ids(values).fingerprints

    def cases_sha256(self, label: Flags | Indices) -> str | None:
        return cases_sha256(self.ids.fingerprints, label) if self.are_named else None

    def same_case(self) -> Indices | None:
        """Each row's case, from zero, if any id repeats. A row with no id is a case of its own."""
        values = self.ids.values
        absent = nulls(values)
        if pa.types.is_integer(values.type) and not absent.any():
            numbers = to_numpy(values)
            if (numbers[1:] > numbers[:-1]).all():
                return None
        if not self.ids.may_repeat:
            return None
        distinct, numbered = np.unique(prints := self.ids.fingerprints[~absent], return_inverse=True)
        if len(distinct) == len(prints):
            return None
        cases = len(distinct) + np.cumsum(absent) - 1
        cases[~absent] = numbered
        return cases


def read_case_ids(frame: Frame, roles: Roles) -> CaseIds | None:
    """A column such as `id` counts even if the settings do not name it."""
    if roles.id:
        return CaseIds(frame.ids(roles.id), are_named=True)
    with suppress(ReportgenError):
        if name := unnamed_id(frame.table.names):
            return CaseIds(frame.ids(name), are_named=False)
    return None
