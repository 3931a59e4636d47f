"""What a comparison of runs adds to the Report of the best of them."""

from types import MappingProxyType
from typing import Literal

from reportgen.report.figures import Estimate, Part, Results
from reportgen.report.gates import Gate, Verdict
from reportgen.resources import translatable as _
from reportgen.settings.keys import StoredSettings

Reason = Literal[
    "run-not-finished",
    "no-predictions",
    "unusable",
    "other-rows",
    "no-ids",
    "other-classes",
    "other-output",
    "undefined",
]
REASONS = MappingProxyType(
    {
        "run-not-finished": _("It failed, was stopped or is still going, so its results may not be final."),
        "no-predictions": _("It holds no predictions, so what it logged cannot be checked."),
        "unusable": _("Its predictions cannot be judged with these settings."),
        "other-rows": _("It was judged on other cases, or on other labels or weights."),
        "no-ids": _("Only some runs have ids, so its cases cannot be matched with the others'."),
        "other-classes": _("It has other classes, or has them in another order."),
        "other-output": _("Some runs give scores and others only labels."),
        "undefined": _("The measure is undefined for it."),
    }
)


class Entrant(Part):
    """A file, run or version that was put up for comparison."""

    name: str
    source: str | None
    """Where the run was read from, with any alias resolved. It is null for a table in memory."""
    parameters: dict[str, str] = {}


class Ranked(Entrant):
    """A run that has a place in the ranking."""

    sha256: str
    """The hash of the values that were evaluated."""
    results: Results
    estimate: Estimate
    """The run's figure for the metric that ranks the runs."""
    from_best: Estimate | None
    """This run minus the best, with a paired interval that does not allow for having picked the best."""
    gates: tuple[Gate, ...]
    verdict: Verdict
    warnings: tuple[str, ...] = ()
    """The codes of the run's critical findings."""


class Apart(Entrant):
    """A run that is not ranked, as none of its figures is comparable with the others'."""

    reason: Reason
    detail: str = ""
    """Why the run could not be read, in English."""
    rows: int | None = None
    estimate: Estimate | None = None
    """The run's figure for the metric that ranks the runs, on its own rows."""
    logged_metrics: dict[str, float | None] = {}


class Ranking(Part):
    metric: str
    runs: tuple[Ranked, ...]
    """The ranked runs, best first."""
    apart: tuple[Apart, ...] = ()
    paired_by: Literal["id", "position"]
    settings: StoredSettings
    """The settings as they were given, before any run's columns were inferred."""

    @property
    def differing_parameters(self) -> list[str]:
        """The names of the parameters that differ among the runs that have any."""
        logged = [run.parameters for run in self.runs if run.parameters]
        names = sorted({name for parameters in logged for name in parameters})
        return [name for name in names if len({parameters.get(name) for parameters in logged}) > 1]
