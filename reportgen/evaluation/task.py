"""What shared code needs to know of a kind of model. Each task has one class that provides it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, ClassVar, Protocol, TypeVar

from reportgen.evaluation.profile import MonitoredOutput
from reportgen.evaluation.row_errors import Errors
from reportgen.predictions import Inputs, Output, Predictions
from reportgen.report.figures import Results
from reportgen.report.gates import Gate
from reportgen.report.model import Finding, Report
from reportgen.settings.criteria import GateSettings, Rule
from reportgen.stats.metrics.registry import Registry

Model = TypeVar("Model")
FEW_CASES = 30


class Task(Protocol[Model]):
    """A kind of model, made from the Inputs.

    `Model` is the task's own view of one model's answers on some rows.
    """

    options: ClassVar[Sequence[str]]
    """The dotted keys of the settings that this task serves and some other task does not."""
    metrics: Registry
    """The metrics of the run that belong to this task."""
    thresholds: Mapping[str, float | Rule]
    """The thresholds in the settings, or else the task's defaults."""
    operating: str | None = None
    tables_per_group: int
    group_metrics: Sequence[str]
    """A slice with no gate ranks its groups by the first of these metrics that they have."""
    ranking_metrics: Sequence[str]
    """When no metric is named, models are ranked by the first of these metrics that they have."""

    def __init__(self, inputs: Inputs) -> None: ...

    def setting_problems(self) -> Iterator[str]:
        """Yield a message for each setting that this task, or these outputs, cannot serve."""

    def gate_problems(self, gate: GateSettings) -> Iterator[str]:
        """Yield what is wrong with one gate.

        Each message goes on from the gate's key, as in ".metric: ...".
        """

    def model(self, name: str) -> Model:
        """Return the named model on all test rows, with its thresholds solved."""

    def within(self, model: Model, part: Predictions) -> Model:
        """Return the same model on a part of the rows, at the same thresholds."""

    def measure(self, models: Iterable[Model]) -> list[Results]:
        """Return each model's figures. It takes many at once, as a slice may have thousands of groups."""

    def differences(self, pairs: Iterable[tuple[Model, Model]]) -> list[Results]:
        """Return the first model of each pair minus the second, with paired intervals."""

    def errors(self, model: Model) -> Mapping[str, Errors]:
        """Return each row's errors at the operating threshold, keyed by the metric that is their mean."""

    def further_errors(self, model: Model) -> Sequence[Errors]:
        """Return other amounts whose streaks would move a figure, such as the errors with their signs."""
        return ()

    def monitored_outputs(self, model: Model) -> Sequence[MonitoredOutput]:
        """Return the outputs whose spread a recheck compares, the main one first."""

    def against_pass(self, gate: Gate, results: Results, models: list[Model]) -> str | None:
        """Return the task's own reason, if any, not to trust this figure's interval, as a key of `NOTES`."""
        return None

    def made_up_outputs(self, model: Model, rows: Predictions, *, is_right: bool) -> list[Output]:
        """Make up answers, as wrong or as right as the model's can be, for rows that it did not answer.

        There is one Output for each way of being wrong that a gate must survive, such as too high or too low.
        """

    def denominator(self, key: str, results: Results, threshold: str | None) -> tuple[float, float]:
        """Return the number of cases behind a metric, and their weight."""

    def details(self, models: Mapping[str, Model], results: Results) -> dict[str, Any]:
        """Return the Report's fields that this task fills, such as `thresholds`, `baselines` and `curve`."""

    def dataset_details(self, model: Model) -> dict[str, Any]:
        """Return the fields of a further data set's figures that this task fills, such as `curve`."""
        return {}

    def comparison(self, candidate: Model, champion: Model, results: Results) -> dict[str, Any]:
        """Return the Comparison's fields that this task fills."""
        return {}

    def findings(self, report: Report, candidate: Model) -> Iterator[Finding]:
        """Yield the task's findings, the most important first within each severity."""

    def methods(self) -> dict[str, bool]:
        """Return whether each method was used, by its code. False also switches off a shared method."""
