"""What a recheck adds to the Report of the new data."""

from datetime import date, datetime
from typing import Literal

from reportgen.report.figures import Part, Results
from reportgen.report.gates import Gate, Verdict
from reportgen.report.profile import Profile
from reportgen.report.signoff import SignOffState
from reportgen.settings.inputs import Scale
from reportgen.stats.catalogue import split_key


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

    @property
    def standing_gates(self) -> list[Gate]:
        """The model that was replaced scores no new cases, and a group's total depends on its size."""
        return [gate for gate in self.gates if not (gate.compares or split_key(gate.metric)[0].is_total)]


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
    """`flagged` or `cleared`, the tenth of the scores counted from the lowest, or the group."""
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
