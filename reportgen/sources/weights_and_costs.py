"""Read the columns that say how much a row counts and what an error on it costs."""

import numpy as np

from reportgen.settings.data_sections import CostSettings
from reportgen.sources.frame import Cases
from reportgen.sources.roles import Roles
from reportgen.sources.values.column import Column, is_null, require
from reportgen.sources.values.ids import numbered, read_ids
from reportgen.sources.values.numbers import read_complete_numbers, read_numbers
from reportgen.stats.arrays import Flags, Floats
from reportgen.stats.sample import Sample

# A table of cells from Spark has these columns, since each of its rows stands for many.
CELL_ROWS = "(rows)"
CELL_COUNT = "(count)"
CELL_WEIGHT = "(weight)"
CELL_WEIGHT_POWERS = ("(squared weight)", "(cubed weight)")

# Past these limits, a count is not exact as a double, and sums of squared weights overflow.
_LARGEST_COUNT = 2.0**53
_WEIGHT_RANGE = (1e-100, 1e100)


def read_sample(cases: Cases, roles: Roles) -> Sample:
    """Read the counts, weights and clusters. Rows of zero count or weight are left for the caller to drop."""
    count = weight = cluster = None
    if roles.count:
        count = _amounts(column := cases.column(roles.count, "data.count"))
        if (wrong := (count != np.floor(count)) | (count > _LARGEST_COUNT)).any():
            raise column.refusal(
                wrong, "is not a whole number of cases. A sampling weight goes in data.weight."
            )
    if roles.weight:
        weight = _amounts(column := cases.column(roles.weight, "data.weight"))
        if (wrong := (weight > _WEIGHT_RANGE[1]) | ((weight > 0) & (weight < _WEIGHT_RANGE[0]))).any():
            raise column.refusal(wrong, "is too extreme a weight to compute with. Rescale the column.")
    if roles.cluster:
        ids = read_ids(column := cases.column(roles.cluster, "data.cluster"))
        require(column, is_null(ids))
        cluster = numbered(ids)
    powers = CELL_WEIGHT_POWERS if cases.are_cells and roles.weight else ()
    square, cube = [_amounts(cases.column(name, "data.weight")) for name in powers] or (None, None)
    return Sample(count, weight, square, cluster, cube)


def read_sample_at_worst(cases: Cases, roles: Roles) -> Sample:
    """Read the counts and weights, with the column's largest value in place of a missing one.

    Clusters are not read.
    """
    powers = CELL_WEIGHT_POWERS if cases.are_cells and roles.weight else (None, None)
    count, weight, square, cube = (
        _gaps_filled(read_numbers(cases.column(name, "data")).values) if name else None
        for name in (roles.count, roles.weight, *powers)
    )
    return Sample(count, weight, square, weight_cube=cube)


def read_costs_at_worst(
    cases: Cases, costs: CostSettings, positive: Flags
) -> tuple[Floats | float, Floats | float]:
    """Read the costs, with the largest cost of its kind in place of a missing one."""

    def read(cost: float | str, applies: Flags) -> Floats | float:
        if not isinstance(cost, str):
            return cost
        return _gaps_filled(np.where(applies, read_numbers(cases.column(cost, "costs")).values, 0))

    return read(costs.false_positive, ~positive), read(costs.false_negative, positive)


def _gaps_filled(amounts: Floats) -> Floats:
    return np.where(amounts >= 0, amounts, np.nanmax(amounts, initial=0)).astype(float)


def rows_behind(cases: Cases, chosen: Flags) -> int:
    """Count the user's rows behind the chosen ones. A cell from Spark stands for many rows."""
    if cases.are_cells:
        return int(_amounts(cases.column(CELL_ROWS, "data"))[chosen].sum())
    return int(np.count_nonzero(chosen))


def _amounts(column: Column) -> Floats:
    numbers = read_complete_numbers(column)
    if numbers.low < 0:
        raise column.refusal(numbers.values < 0, "is negative. Give zero or more.")
    return numbers.values.astype(float, copy=False)


def read_costs(cases: Cases, costs: CostSettings, positive: Flags) -> tuple[Floats | float, Floats | float]:
    return (
        _cost(cases, costs.false_positive, "costs.false_positive", ~positive),
        _cost(cases, costs.false_negative, "costs.false_negative", positive),
    )


def _cost(cases: Cases, cost: float | str, key: str, applies: Flags) -> Floats | float:
    if not isinstance(cost, str):
        return cost
    column = cases.column(cost, key)
    values = np.where(applies, read_numbers(column).values.astype(float, copy=False), 0.0)
    require(column, np.isnan(values))
    if (negative := values < 0).any():
        raise column.refusal(negative, "is a negative cost. Give zero or more.")
    return values
