"""The profile that every Report keeps for a later recheck, and what a recheck adds to a Report."""

from datetime import date, datetime
from math import isclose
from typing import Literal, Self

from reportgen.report.figures import Part, Results
from reportgen.report.gates import Gate, Verdict
from reportgen.report.signoff import SignOffState
from reportgen.settings.data_sections import Scale


class Histogram(Part):
    """The spread of one output of the model: a score, a predicted number or a predicted class."""

    name: str = ""
    """The label, if the model gives one such output for each."""
    edges: tuple[float, ...]
    """The edges of the bins, in rising order. An edge belongs to the bin above it."""
    shares: tuple[float, ...]
    """The weighted share of cases in each bin. There is one more bin than there are edges."""
    classes: tuple[str, ...] = ()
    """What the bins stand for, if the output is a predicted class."""


_FEWEST_MARKS = 20


class Marks(Part):
    """Hashes of the output and label of a few hundred cases. They hold no ids, and no document has them."""

    below: int = 0
    """Every case whose hash is under this bound is among the values."""
    values: tuple[int, ...] = ()

    def nest_with(self, other: "Marks") -> bool:
        """Tell whether all the cases of one table are in the other."""
        below = min(self.below, other.below)
        ours, theirs = ({mark for mark in each.values if mark < below} for each in (self, other))
        return len(ours & theirs) == min(len(ours), len(theirs)) >= _FEWEST_MARKS


class Profile(Part):
    """How the cases were spread, which is all that a recheck needs of the rows."""

    size: float
    """The number of independent cases of equal weight that the rows are at least worth."""
    outputs: tuple[Histogram, ...]
    groups: dict[str, dict[str, float]] = {}
    """Each group's weighted share, by slice. Periods are left out."""
    marks: Marks | None = None


_TELLING = (
    *("rows", "accuracy", "roc_auc", "average_precision", "log_loss"),
    *("roc_auc_macro", "average_precision_macro", "mae", "rmse", "bias"),
)


class Cases(Part):
    """What shows that two reports on one model judged the same cases, whatever their other columns."""

    sha256: str
    """The hash of the ids with their labels or, without ids, of the labels in their order."""
    has_ids: bool
    figures: dict[str, float]
    """A few figures that the model gives again on the same cases, in whatever order they come."""
    marks: Marks | None = None

    @classmethod
    def of(cls, sha256: str, results: Results, profile: Profile | None, *, has_ids: bool) -> Self:
        values = {key: found.value for key in _TELLING if (found := results.overall.get(key))}
        known = {key: value for key, value in values.items() if value is not None}
        return cls(sha256=sha256, has_ids=has_ids, figures=known, marks=profile.marks if profile else None)

    def are_those_of(self, other: "Cases") -> bool:
        """Tell whether both are the same cases, or one is a part of the other.

        Equal labels alone prove little, as a sample may be so by design.
        """
        if self.marks and other.marks and self.marks.nest_with(other.marks):
            return True
        keys = self.figures.keys() & other.figures.keys()
        are_alike = all(isclose(self.figures[key], other.figures[key], rel_tol=1e-6) for key in keys)
        if self.sha256 == other.sha256:
            return self.has_ids or are_alike
        # Counts alone can agree by chance. Figures that come from scores or amounts cannot.
        return are_alike and bool(keys - {"rows", "accuracy"})

    def may_be_those_of(self, other: "Cases") -> bool:
        return self.sha256 == other.sha256 or self.are_those_of(other)


class Reference(Part):
    """A data set of the signed report that a gate compares with."""

    results: Results
    profile: Profile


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
    """The signed gates, with any limit on the total cost restated per case."""
    results: Results
    profile: Profile
    state: SignOffState
    conditions: tuple[str, ...] = ()
    review_by: date | None = None
    cases: Cases | None = None
    """What identifies the signed cases. It is null in a recheck of release 1.1, which judged fewer gates."""
    waived_gates: tuple[Gate, ...] = ()
    champion: Results | None = None
    champion_groups: dict[str, dict[str, Results]] = {}
    """The champion's signed figures by slice and group, to which gates against the champion are held."""
    dataset_champions: dict[str, Results] = {}
    """The champion's signed figures on each further data set where a gate compares with it."""
    dataset_cases: tuple[Cases, ...] = ()
    """What identifies the cases of the further data sets, which are no newer than the test's."""
    references: dict[str, Reference] = {}
    incomplete_sets: tuple[str, ...] = ()
    """The data sets, `test` among them, whose signed figures leave out rows that lacked a value."""
    small_groups: dict[str, tuple[str, ...]] | None = None
    """The groups of under ten cases, by slice. Release 1.1 did not record them."""

    @property
    def standing_gates(self) -> list[Gate]:
        """The gates that the new cases alone can settle, as they compare with nothing and limit no total."""
        return [
            gate for gate in self.gates if not (gate.compares or gate.against or gate.definition.is_total)
        ]


class Shift(Part):
    """How one output, or the groups of one slice, were spread in the signed report and in the new data."""

    name: str
    """The name of the label or of the slice."""
    psi: float
    chance: float
    """The largest PSI that sampling alone would give."""
    is_shifted: bool
    then: tuple[float, ...]
    now: tuple[float, ...]
    """Each bin's share in the new data. `then` holds the same for the signed report."""
    edges: tuple[float, ...] = ()
    bins: tuple[str, ...] = ()
    """The names of the groups or classes, where there are no edges."""


class Coverage(Part):
    """How many cases of one kind have a label."""

    by: Literal["decision", "output", "group"]
    name: str
    """The name of the threshold, the label or the slice."""
    part: str
    """The part is `flagged`, `cleared`, the number of a bin of scores, or a group ("" if pooled)."""
    cases: float
    labelled: float

    @property
    def share(self) -> float:
        return self.labelled / self.cases


Sampling = Literal[
    "weighted", "too-few", "follows-score", "follows-group", "follows-outcome", "function-unweighted"
]


class Labels(Part):
    cases: int
    labelled: int
    gaps: tuple[Coverage, ...] = ()
    """The kinds of case that have clearly fewer labels than the rest, fewest first.

    It is empty if all are even.
    """
    coverage: tuple[Coverage, ...] = ()
    """How many cases have a label, by operating decision and by group. It is set only if some are missing."""
    sampling: Sampling | None = None
    """Set if the flagged cases have labels, and only some of the cleared ones do.

    It says that those were weighted to stand for the rest, or else why they were not.
    """


class Recheck(Part):
    signed: Signed
    difference: Results
    """The new figures minus the signed ones, with intervals for two separate samples."""
    outputs: tuple[Shift, ...]
    groups: tuple[Shift, ...]
    labels: Labels
