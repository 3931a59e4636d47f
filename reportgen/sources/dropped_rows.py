"""What `missing: drop` would hide: cases that the model did not score, and groups with no row left."""

from dataclasses import replace

import numpy as np

from reportgen.errors import ReportgenError
from reportgen.predictions import Grouping, Predictions
from reportgen.settings.data_sections import SliceSettings
from reportgen.sources.columns.frame import Cases
from reportgen.sources.columns.roles import Roles
from reportgen.sources.readers import Reader
from reportgen.sources.slice_groups import MISSING_GROUP, read_grouping
from reportgen.sources.weights_and_costs import read_sample_at_worst
from reportgen.stats.arrays import Flags, Indices


def account_for_dropped(
    cases: Cases, kept: Flags, roles: Roles, reader: Reader, test: Predictions
) -> tuple[Predictions, Predictions | None]:
    """The test data with its absent groups, and the unscored rows. `test` was read from the kept rows."""
    sample = read_sample_at_worst(cases, roles)
    rows, unscored = reader.read_unscored(cases, roles, test)
    whole = {
        name: _all_groups(cases, kept, one, roles, test.slices[name]) for name, one in roles.slices.items()
    }
    weighs = np.ones_like(kept) if sample.mass is None else sample.mass > 0
    slices = {
        name: replace(one, absent=_absent(whole[name], kept, weighs)) for name, one in test.slices.items()
    }
    test = replace(test, slices=slices)
    if not (counted := np.flatnonzero(rows & weighs)).size:
        return test, None
    slices = {name: _among(one, counted) for name, one in whole.items()}
    return test, replace(replace(unscored, sample=sample).take(counted, ()), slices=slices)


def _all_groups(
    cases: Cases, kept: Flags, settings: SliceSettings, roles: Roles, measured: Grouping
) -> Grouping:
    """Of the dropped rows too, with the names that the measured groups have."""
    try:
        whole = read_grouping(cases.column(settings.column, "slices"), settings, roles.date_format, [])
    except ReportgenError:  # The kept rows were read, so it is a dropped row that fits no group.
        missing = len(measured.names) if measured.missing is None else measured.missing
        index = np.full(len(kept), missing)
        index[kept] = measured.index
        return Grouping((*measured.names, MISSING_GROUP), index, missing)
    measured_as = np.full(len(whole.names), -1)
    measured_as[whole.index[kept]] = measured.index
    names = (
        name if at < 0 else measured.names[at] for name, at in zip(whole.names, measured_as, strict=True)
    )
    return replace(whole, names=tuple(names))


def _absent(whole: Grouping, kept: Flags, weighs: Flags) -> tuple[str, ...]:
    gone = np.setdiff1d(whole.index[weighs & ~kept], np.flatnonzero(np.bincount(whole.index[kept])))
    return tuple(whole.names[at] for at in gone if at != whole.missing)


def _among(whole: Grouping, rows: Indices) -> Grouping:
    used, index = np.unique(whole.index[rows], return_inverse=True)
    missing = len(used) - 1 if used[-1] == whole.missing else None
    return Grouping(tuple(whole.names[at] for at in used), index, missing)
