"""The validated arrays that every source produces and that every figure is computed from."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from reportgen.report.figures import Results
from reportgen.report.model import Finding, Origin, OriginRole
from reportgen.report.own_sections import OwnSection
from reportgen.settings.data_sections import Scale
from reportgen.settings.model import Settings, TaskName
from reportgen.stats.arrays import Flags, Floats, Indices
from reportgen.stats.metrics.registry import SHIPPED, Registry
from reportgen.stats.sample import Sample
from reportgen.stats.score_grid import Grid, Summaries

CANDIDATE, CHAMPION = "candidate", "champion"
MAX_CLASSES = 2_000
MAX_GROUPS = 10_000
USUAL_CUTS: Mapping[Scale | None, float] = MappingProxyType({"probability": 0.5, "logit": 0.0})

Labels = NDArray[Any]
"""One label a row: whether it is positive, a position in `classes`, or for a regression a finite float."""


class Output(NamedTuple):
    """What one model said: a score, a predicted label or both."""

    score: Floats | None = None
    """Finite scores in their stored precision: one a row if binary, and otherwise rows by classes."""
    scale: Scale | None = None
    predicted: Labels | None = None
    """Answers, coded as `Predictions.label` is.

    One past the last class stands for an answer that is no class.
    """
    interval: Floats | None = None
    """A regression's prediction intervals, as rows by the low and the high end."""
    amounts: NDArray[np.void] | None = None
    """What came with each answer, such as its latency: a record a row, with a field for each metric's key."""

    def amount(self, key: str) -> Floats | None:
        """Return one metric's amounts, with NaN for a missing one, or None if the model has none."""
        return self.amounts_by_name().get(key)

    def amounts_by_name(self) -> dict[str, Floats]:
        return (
            {} if self.amounts is None else {key: self.amounts[key] for key in self.amounts.dtype.names or ()}
        )

    def decides_otherwise(self, *, flags_low: bool) -> bool:
        """Tell whether the model has yes-or-no decisions that the usual cut on its scores would not give."""
        if self.score is None or self.predicted is None:
            return False
        if (cut := USUAL_CUTS.get(self.scale)) is None:
            return True
        return not np.array_equal(self.predicted, self.score <= cut if flags_low else self.score >= cut)


def persons_key(grade: str) -> str:
    """Return the name among a model's amounts of a person's marks. No metric's key can hold a space."""
    return f"{grade} by a person"


def amounts_of(columns: Mapping[str, Floats]) -> NDArray[np.void] | None:
    """Return columns as `Output.amounts`. The fields are sorted, so that their order changes no hash."""
    keys = sorted(columns)
    fields = [(key, np.float64) for key in keys]
    return np.asarray(np.rec.fromarrays([columns[key] for key in keys], fields), fields) if keys else None


@dataclass(frozen=True)
class Grouping:
    """The groups of one slice. No group is empty, and bins and periods are in their natural order."""

    names: tuple[str, ...]
    index: Indices
    missing: int | None = None
    """The position in `names` of the group of rows that have no value."""
    absent: tuple[str, ...] = ()
    """Groups that are not in `names`, because each of their rows was dropped for a missing value."""
    edges: tuple[float, ...] = ()
    """The edges between the bins of an explored column of numbers. Those bins come first and may be empty."""


@dataclass(frozen=True)
class Predictions:
    task: TaskName
    classes: tuple[str, ...]
    """The names of the classes. A binary task has the negative ("" if none is present), then the positive."""
    label: Labels
    """The true labels. For multilabel they are rows by classes, and say whether the row has that label."""
    outputs: Mapping[str, Output]
    """Each model's output by its name. The model under review is `CANDIDATE`."""
    sample: Sample = field(default_factory=Sample)
    costs: tuple[Floats | float, Floats | float] | None = None
    """The cost of a false alarm and of a miss, for all rows or for each. They are finite and not negative."""
    slices: Mapping[str, Grouping] = field(default_factory=dict)
    explored: Mapping[str, Grouping] = field(default_factory=dict)
    """The columns to search for weak segments."""
    cases_sha256: str | None = None
    """A hash of the (id, label) pairs that ignores their order, if the rows have ids."""
    grids: Mapping[str, Grid] = field(default_factory=dict)
    """The grid of each model whose scores were rounded. Every fixed threshold is one of its points."""
    summaries: Mapping[str, Summaries] = field(default_factory=dict)
    """The cells of each regression model, if each row was drawn from a cell of many and stands for it."""
    times: NDArray[np.datetime64] | None = None
    """Each row's moment, if `data.date` is set."""
    made_up: Flags | None = None
    """The rows whose outputs only stand in for those that the candidate did not give."""
    drawn: "Predictions | None" = None
    """Single rows with their times, drawn at random, if these rows are cells that each hold many dates."""

    @property
    def candidate(self) -> Output:
        return self.outputs[CANDIDATE]

    @property
    def cases(self) -> int:
        """How many cases the rows stand for, whatever their weights."""
        return len(self.label) if self.sample.count is None else int(self.sample.count.sum())

    @property
    def on_grid(self) -> bool:
        return bool(self.grids or self.summaries)

    def take(self, rows: Indices, models: Iterable[str]) -> "Predictions":
        """Return these rows with these models' outputs, and with no slices of their own."""

        def taken(values: Any) -> Any:
            # `take` would first copy all of a table that is stored by column.
            return values[rows] if isinstance(values, np.ndarray) else values

        outputs = {name: Output(*map(taken, self.outputs[name])) for name in models}
        costs = self.costs and (taken(self.costs[0]), taken(self.costs[1]))
        part = replace(
            self,
            label=taken(self.label),
            made_up=taken(self.made_up),
            times=taken(self.times),
            slices={},
            explored={},
            drawn=None,
        )
        summaries = {name: Summaries(*map(taken, each)) for name, each in self.summaries.items()}
        return replace(part, outputs=outputs, sample=self.sample.take(rows), costs=costs, summaries=summaries)


@dataclass(frozen=True)
class Dataset:
    """Further rows, such as the training data, read with the test rows' classes and scale.

    The fields that `Inputs` also has mean the same here.
    """

    rows: Predictions
    is_training: bool
    origin: Origin | None = None
    """The set's own table, or None if its rows are in the table of the test data."""
    findings: tuple[Finding, ...] = ()
    unscored: Predictions | None = None
    same_case: Indices | None = None
    period: tuple[date, date] | None = None


@dataclass(frozen=True)
class Inputs:
    """All that an evaluation needs."""

    settings: Settings
    """The settings, with inferred columns and the model's name and version filled in."""
    test: Predictions
    origins: dict[OriginRole, Origin]
    """Where each table and model came from."""
    tuning: Predictions | None = None
    """The rows on which threshold rules are solved.

    They have a champion only if their table has its column.
    """
    findings: tuple[Finding, ...] = ()
    """What reading the data brought to light."""
    logo: str | None = None
    """The logo as a `data:` URI."""
    sections: tuple[OwnSection, ...] = ()
    unscored: Predictions | None = None
    """The labelled test rows that were dropped because the candidate gave no output. They have no `outputs`.

    A missing count, weight or cost is set to the largest seen, and a class that `test` lacks to its rarest.
    """
    same_case: Indices | None = None
    """Each test row's case, numbered from zero, if ids repeat and no cluster is set."""
    in_blocks: Sample | None = None
    """The test's sample with blocks of time in place of its clusters, if it has both clusters and streaks."""
    own_tuning: Mapping[str, Predictions] = field(default_factory=dict)
    """The tuning rows that a model logged itself, by its name, if `tuning` does not hold that model."""
    period: tuple[date, date] | None = None
    """The first and last day of the test rows."""
    ids: NDArray[np.uint64] | None = None
    """A fingerprint of each test row's id, by which a comparison of runs pairs their rows."""
    picked_from: int = 1
    """How many models were looked at on these rows to pick this one."""
    frozen: Results | None = None
    """An earlier report's figures, whose thresholds are taken in place of any that would be solved."""
    datasets: Mapping[str, Dataset] = field(default_factory=dict)
    metrics: Registry = SHIPPED
    """The metrics to measure: the shipped ones, extended by any of the run's own."""


@dataclass(frozen=True)
class NewData:
    """The data of a recheck, whose labels may not have arrived.

    If every label has arrived, both fields hold the same object.
    """

    everyone: Inputs
    """All rows. If any label is missing, every label here is a stand-in."""
    labelled: Inputs | None
    has_label: Flags | None = None
    """For each row of `everyone`, whether its label has arrived. It is None if all have, or none."""


@dataclass(frozen=True)
class Claims:
    """All that there is to report on when a run has logged figures, and no predictions."""

    settings: Settings
    origin: Origin
    logo: str | None = None
    sections: tuple[OwnSection, ...] = ()
