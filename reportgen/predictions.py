"""Validated arrays, one entry a row. Every source ends here and every number starts here."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from reportgen.report.model import Finding, Origin
from reportgen.settings.inputs import Scale
from reportgen.settings.model import Settings
from reportgen.stats.arrays import Flags, Floats, Indices
from reportgen.stats.sample import Sample

MAX_CLASSES = 2_000
MAX_GROUPS = 10_000


@dataclass(frozen=True)
class Output:
    """What one model said: a score, a predicted label or, for multiclass, both."""

    score: Floats | None = None
    """Finite, in its stored precision. Binary: one per row. Multiclass: rows by classes."""
    scale: Scale | None = None
    predicted: Flags | Indices | None = None
    """Coded as `Predictions.label` is."""


@dataclass(frozen=True)
class Grouping:
    """The groups of one slice. None is empty; bins and periods are in their natural order."""

    names: tuple[str, ...]
    index: Indices
    missing: int | None = None
    """The position in `names` of the group of rows that have no value."""


@dataclass(frozen=True)
class Predictions:
    classes: tuple[str, ...]
    """Binary: the negative class ("" if none is present), then the positive."""
    label: Flags | Indices
    """Binary: whether the row is positive. Multiclass: a position in `classes`."""
    candidate: Output
    champion: Output | None = None
    sample: Sample = field(default_factory=Sample)
    costs: tuple[Floats | float, Floats | float] | None = None
    """Of a false alarm and of a miss: finite and not negative."""
    slices: Mapping[str, Grouping] = field(default_factory=dict)
    cases_sha256: str | None = None
    """If rows have ids: a hash of the (id, label) pairs that ignores their order."""
    on_grid: bool = False
    """Scores were rounded down to grid points, among them every fixed threshold."""

    @property
    def is_multiclass(self) -> bool:
        return len(self.classes) > 2


@dataclass(frozen=True)
class Inputs:
    """All that an evaluation needs."""

    settings: Settings
    """With inferred columns and the model's name and version filled in."""
    test: Predictions
    origins: Mapping[Literal["model", "test", "labels", "tuning", "champion"], Origin]
    tuning: Predictions | None = None
    """It has a champion only if the tuning table holds the champion's column."""
    findings: tuple[Finding, ...] = ()
    """What reading the data brought to light."""
    logo: str | None = None
    """A `data:` URI."""
