"""How the cases were spread, which is all that a recheck needs of the rows."""

from datetime import date, datetime
from math import isclose
from typing import Literal, Self

from reportgen.report.figures import Part, Results
from reportgen.report.gates import Gate, Verdict
from reportgen.report.signoff import SignOffState
from reportgen.settings.inputs import Scale


class Histogram(Part):
    """One output of the model: a score, a predicted number or a predicted class."""

    name: str = ""
    """The label, if the model gives one such output for each."""
    edges: tuple[float, ...]
    """Rising. An edge belongs to the bin above it."""
    shares: tuple[float, ...]
    """Weighted, and one more than the edges."""
    classes: tuple[str, ...] = ()
    """What the bins stand for, if the output is a predicted class."""


class Profile(Part):
    size: float
    """The number of independent cases of equal weight that the rows are at least worth."""
    outputs: tuple[Histogram, ...]
    groups: dict[str, dict[str, float]] = {}
    """Each group's weighted share, by slice. Periods are left out."""


_TELLING = (
    *("rows", "accuracy", "roc_auc", "average_precision", "log_loss"),
    *("roc_auc_macro", "average_precision_macro", "mae", "rmse", "bias"),
)


class Cases(Part):
    """What shows that two reports on one model judged the same cases, whatever their other columns."""

    sha256: str
    """Of the ids with their labels or, without ids, of the labels in their order."""
    has_ids: bool
    figures: dict[str, float]
    """A few that the model gives again on the same cases, in whatever order they come."""

    @classmethod
    def of(cls, sha256: str, results: Results, *, has_ids: bool) -> Self:
        values = {key: found.value for key in _TELLING if (found := results.overall.get(key))}
        known = {key: value for key, value in values.items() if value is not None}
        return cls(sha256=sha256, has_ids=has_ids, figures=known)

    def are_those_of(self, other: "Cases") -> bool:
        """Labels alone can be alike by design, as in a sample of 500 of each class."""
        keys = self.figures.keys() & other.figures.keys()
        are_alike = all(isclose(self.figures[key], other.figures[key], rel_tol=1e-6) for key in keys)
        if self.sha256 == other.sha256:
            return self.has_ids or are_alike
        # Counts alone can agree by chance. Figures that come from scores or amounts cannot.
        return are_alike and bool(keys - {"rows", "accuracy"})

    def may_be_those_of(self, other: "Cases") -> bool:
        return self.sha256 == other.sha256 or self.are_those_of(other)


class Signed(Part):
    """All that is taken from the earlier report, so that a recheck stands without it."""

    id: str
    created: datetime
    period: tuple[date, date] | None = None
    classes: tuple[str, ...]
    data_sha256: str
    scale: Scale | None
    verdict: Verdict
    gates: tuple[Gate, ...]
    """A limit on the total cost is restated for each case."""
    results: Results
    profile: Profile
    state: SignOffState
    conditions: tuple[str, ...] = ()
    review_by: date | None = None
    cases: Cases | None = None
    """None in a recheck of release 1.1, which left out the gates that it could not judge as they stood."""
    waived_gates: tuple[Gate, ...] = ()
    champion: Results | None = None
    champion_groups: dict[str, dict[str, Results]] = {}
    """With `champion`: the figures that gates against the champion are held to, by slice and group."""
    small_groups: dict[str, tuple[str, ...]] | None = None
    """By slice, those of under ten cases. Release 1.1 did not record them."""

    @property
    def standing_gates(self) -> list[Gate]:
        """Those that the new cases alone can settle, as they need no champion and limit no total."""
        return [gate for gate in self.gates if not (gate.compares or gate.definition.is_total)]


class Shift(Part):
    """One output, or the groups of one slice, then and now."""

    name: str
    """The class or the slice."""
    psi: float
    chance: float
    """The most that sampling alone would give."""
    is_shifted: bool
    then: tuple[float, ...]
    now: tuple[float, ...]
    """With `then`: each bin's share."""
    edges: tuple[float, ...] = ()
    bins: tuple[str, ...] = ()
    """The groups or classes, where there are no edges."""


class Coverage(Part):
    """How many cases of one kind have a label."""

    by: Literal["decision", "output", "group"]
    name: str
    """The threshold, the class or the slice."""
    part: str
    """`flagged` or `cleared`, the tenth of the scores from the lowest, or the group ("" if pooled)."""
    cases: float
    labelled: float

    @property
    def share(self) -> float:
        return self.labelled / self.cases


class Labels(Part):
    cases: int
    labelled: int
    gaps: tuple[Coverage, ...] = ()
    """The kinds of case that have clearly fewer labels than the rest, fewest first. Empty: even."""
    coverage: tuple[Coverage, ...] = ()
    """By the operating decision and by group, if some labels are missing."""


class Recheck(Part):
    signed: Signed
    difference: Results
    """Now minus then, with intervals for two separate samples."""
    outputs: tuple[Shift, ...]
    groups: tuple[Shift, ...]
    labels: Labels
