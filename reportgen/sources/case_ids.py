"""What the ids of a table show: which rows are the same case, and which cases these are."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from reportgen.errors import ReportgenError
from reportgen.sources.columns.frame import Frame
from reportgen.sources.columns.roles import Roles
from reportgen.sources.layouts import unnamed_id
from reportgen.sources.values.arrow_numpy import nulls, to_numpy
from reportgen.sources.values.ids import Fingerprints, cases_sha256, fingerprints, has_repeats, read_ids
from reportgen.stats.arrays import Flags, Indices


@dataclass(frozen=True)
class CaseIds:
    values: pa.Array
    are_named: bool
    """By the settings. If not, the column may only number the rows of its file."""

    @cached_property
    def _prints(self) -> Fingerprints:
        return fingerprints(self.values)

    def fingerprints(self) -> Fingerprints:
        return self._prints

    def cases_sha256(self, label: Flags | Indices) -> str | None:
        return cases_sha256(self._prints, label) if self.are_named else None

    def same_case(self) -> Indices | None:
        """Each row's case, from zero, if any id repeats. A row with no id is a case of its own."""
        absent = nulls(self.values)
        if pa.types.is_integer(self.values.type) and not absent.any():
            numbers = to_numpy(self.values)
            if (numbers[1:] > numbers[:-1]).all():
                return None
        if not has_repeats(prints := self._prints[~absent]):
            return None
        distinct, numbered = np.unique(prints, return_inverse=True)
        cases = len(distinct) + np.cumsum(absent) - 1
        cases[~absent] = numbered
        return cases


def read_case_ids(frame: Frame, roles: Roles) -> CaseIds | None:
    """A column such as `id` counts even if the settings do not name it."""
    if roles.id:
        return CaseIds(read_ids(frame.column(roles.id, "data.id")), are_named=True)
    with suppress(ReportgenError):
        if name := unnamed_id(frame.table.names):
            return CaseIds(read_ids(frame.column(name, "data.id")), are_named=False)
    return None
