"""What shared code needs to know of a kind of model. Each task's folder has one class that answers it."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, Protocol, TypeVar

from reportgen.evaluation.profile import MonitoredOutput
from reportgen.evaluation.row_errors import Errors
from reportgen.predictions import Inputs, Output, Predictions
from reportgen.report.figures import Results
from reportgen.report.gates import Gate
from reportgen.report.model import Finding, Report
from reportgen.settings.criteria import GateSettings, Rule
from reportgen.stats.metrics.registry import Registry
from reportgen.stats.unseen_failure_bound import FailureBound

Model = TypeVar("Model")
FEW_CASES = 30


class Task(Protocol[Model]):
    """It is made from the Inputs. `Model` is its own view of one model's answers on a set of rows."""

    metrics: Registry
    """The metrics of the run that belong to this task."""
    thresholds: Mapping[str, float | Rule]
    """Those of the settings, else its defaults."""
    operating: str | None
    tables_per_group: int
    group_metrics: Sequence[str]
    """A slice with no gate ranks its groups by the first of these that they have."""

    ranking_metrics: Sequence[str]
    """The first of these that they have says how good models are, when no metric is named."""

    def setting_problems(self) -> Iterator[str]:
        """What the settings ask that this task, or these outputs, cannot give."""

    def gate_problems(self, gate: GateSettings) -> Iterator[str]:
        """The same for one gate. Each goes on from the gate's key: ".metric: ..."."""

    def model(self, name: str) -> Model:
        """On all test rows, with its thresholds solved."""

    def within(self, model: Model, part: Predictions) -> Model:
        """On the part's rows, at the same thresholds."""

    def measure(self, models: Iterable[Model]) -> list[Results]:
        """Many at once, as a slice may have thousands of groups."""

    def differences(self, pairs: Iterable[tuple[Model, Model]]) -> list[Results]:
        """The first of each pair minus the second, with paired intervals."""

    def errors(self, model: Model) -> Mapping[str, Errors]:
        """Each row's errors at the operating threshold, by the key of the metric that is their mean."""

    def monitored_outputs(self, model: Model) -> Sequence[MonitoredOutput]:
        """The outputs whose spread a recheck compares, the main one first."""

    def failure_bound(self, gate: Gate, class_name: str | None, models: list[Model]) -> FailureBound:
        """Of the gate's figure for one model, or for the first less the second."""

    def against_pass(self, gate: Gate, results: Results, models: list[Model]) -> str | None:
        """Why this figure's interval cannot be trusted, if the task knows a reason: a key of `NOTES`."""

    def made_up_outputs(self, model: Model, rows: Predictions, *, is_right: bool) -> list[Output]:
        """Make up answers, as wrong or as right as the model's can be, for rows that it did not answer.

        There is one Output for each way of being wrong that a gate must survive, such as too high or too low.
        """

    def denominator(self, key: str, results: Results, threshold: str | None) -> tuple[float, float]:
        """The cases behind a metric, and their weight."""

    def details(self, models: Mapping[str, Model], results: Results) -> dict[str, Any]:
        """The Report's fields that this task fills, such as `thresholds`, `baselines` and `curve`."""

    def comparison(self, candidate: Model, champion: Model, results: Results) -> dict[str, Any]:
        """The same for the Comparison."""

    def findings(self, report: Report, candidate: Model) -> Iterator[Finding]:
        """In order of importance within each severity."""

    def methods(self) -> dict[str, bool]:
        """Whether it used each of its methods, by code. It may also disown a shared one."""


class TaskType(Protocol):
    @property
    def options(self) -> Collection[str]:
        """The settings, by dotted key, that it serves and some other task does not."""

    def __call__(self, inputs: Inputs) -> Task[Any]: ...
