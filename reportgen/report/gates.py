"""A criterion as it was judged, and the verdict."""

from typing import Literal

from reportgen.report.figures import Estimate, Part
from reportgen.settings.criteria import Requirement

Status = Literal["pass", "fail", "inconclusive"]
Verdict = Literal["pass", "fail", "inconclusive", "not_assessed"]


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
    every_class: bool = False
    estimate: Estimate
    """The figure judged: candidate minus champion for `max_worsening`; of several, the worst."""
    group: str | None = None
    """The group of the slice that `estimate` is from."""
    class_name: str | None = None
    """The class that `estimate` is from."""
    statuses: dict[Status, int] = {}
    """For a gate over groups or classes: how many have each status."""
    note: str | None = None
    """Why the gate is inconclusive, when more than a wide interval is the cause."""
    more_cases: int | None = None
    """About how many more cases like these would settle an inconclusive gate, if the estimate holds."""
