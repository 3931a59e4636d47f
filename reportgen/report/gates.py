"""A criterion as it was judged, and the verdict."""

from collections.abc import Iterable
from typing import Literal

from pydantic import Field

from reportgen.report.figures import Estimate, Part
from reportgen.report.own_metrics import OwnMetric, registry_with
from reportgen.settings.criteria import BETWEEN_GROUPS, Requirement
from reportgen.stats.arrays import ROUNDING
from reportgen.stats.metrics.metric_kinds import Metric
from reportgen.stats.planning import Prospect
from reportgen.stats.widening import AGREE

Status = Literal["pass", "fail", "inconclusive"]
Verdict = Literal["pass", "fail", "inconclusive", "not_assessed"]
WORST_FIRST: tuple[Status, ...] = ("fail", "inconclusive", "pass")


class Gate(Part):
    name: str
    status: Status
    metric: str
    requirement: Requirement
    limit: float
    basis: Literal["interval", "estimate"]
    blocking: bool
    threshold: str | None = None
    slice: str | None = None
    dataset: str | None = None
    """The data set that was judged, if not the test rows."""
    against: str | None = None
    """The data set that it was compared with, if the gate is between two sets."""
    of_bands: bool = False
    """Whether the gate's groups are the Report's bands, each judged as if it alone were flagged."""
    one_group: bool = False
    """Whether the gate judges `group` alone."""
    every_class: bool = False
    estimate: Estimate
    """The figure that was judged, or the worst of several.

    For `max_worsening` it is candidate minus champion, or `dataset` minus `against`.
    """
    group: str | None = None
    """The group of the slice that `estimate` is from."""
    other_group: str | None = None
    """For `max_gap` and `min_ratio`, the group that lies furthest from `group`. `group` is the worse off."""
    class_name: str | None = None
    """The class that `estimate` is from."""
    statuses: dict[Status, int] = {}
    """For a gate over groups or classes, how many of them have each status."""
    note: str | None = None
    """Why the gate is inconclusive, when more than a wide interval is the cause."""
    more_cases: int | None = None
    """About how many more cases like these would settle an inconclusive gate, if the estimate holds."""
    supported_limit: float | None = None
    """The strictest limit that these cases would have met. It is null if none would earn a pass."""
    own_metric: OwnMetric | None = Field(None, exclude_if=lambda own: own is None)
    """The description of the gate's metric if it is not shipped, as its direction decides what passes."""

    @property
    def definition(self) -> Metric:
        """The description of the metric that the gate judges."""
        return registry_with([self.own_metric] if self.own_metric else [])[self.metric]

    @property
    def compares(self) -> bool:
        return self.requirement == "max_worsening"

    @property
    def is_between_groups(self) -> bool:
        return self.requirement in BETWEEN_GROUPS

    @property
    def needs_high(self) -> bool:
        if self.compares:
            return self.definition.better == "higher"
        return self.requirement in ("at_least", "min_ratio")

    @property
    def boundary(self) -> float:
        """The limit on the scale of the estimate, which for `max_worsening` is a difference."""
        return -self.limit if self.compares and self.needs_high else self.limit

    def margin(self, figure: float) -> float:
        """Return how far the figure is on the safe side of the limit.

        It is zero or more if the limit is met.
        """
        beyond = figure - self.boundary if self.needs_high else self.boundary - figure
        # A label's unit may be of any size, so the allowance for rounding then scales with the limit alone.
        scale = 0.0 if self.definition.unit == "label" else 1.0
        return beyond + ROUNDING * max(scale, abs(self.limit))

    def strictest_limit(self, figures: Iterable[Estimate]) -> float | None:
        """Return the strictest limit that the intervals of all these figures meet."""
        ends = [(each.low if self.needs_high else each.high) for each in figures]
        if len(known := [end for end in ends if end is not None]) < len(ends):
            return None
        worst = min(known) if self.needs_high else max(known)
        return max(-worst if self.needs_high else worst, 0.0) if self.compares else worst

    def prospect(self, found: Estimate) -> Prospect | None:
        """Return what tests of other sizes would show for this figure, or None if it has no interval."""
        if found.value is None or found.low is None or found.high is None:
            return None
        down, up = found.value - found.low, found.high - found.value
        towards, away = (down, up) if self.boundary < found.value else (up, down)
        margin = (found.value - self.boundary) * (1 if self.needs_high else -1)
        # The room for unseen failures shrinks with the cases, and not with their root.
        prospect = Prospect.of(margin, towards, 0.0 if found.note == AGREE else away)
        return prospect._replace(needed=0.0) if self.basis == "estimate" else prospect

    def is_met_by(self, *figures: float | None) -> bool:
        return all(figure is not None and self.margin(figure) >= 0 for figure in figures)

    def ends_of(self, found: Estimate) -> tuple[float | None, ...]:
        """Return the figures that must meet the limit: both ends of the interval, or the estimate alone."""
        return (found.value,) if self.basis == "estimate" else (found.low, found.high)

    def status_on(self, found: Estimate) -> Status:
        """Return the status by the figure alone, before any safeguard withholds a pass."""
        ends = self.ends_of(found)
        if self.is_met_by(*ends):
            return "pass"
        return "inconclusive" if None in ends or any(map(self.is_met_by, ends)) else "fail"


def worst_first(gates: Iterable[Gate]) -> list[Gate]:
    return sorted(gates, key=lambda gate: (not gate.blocking, WORST_FIRST.index(gate.status)))
