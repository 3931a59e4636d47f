"""The metrics and sentences that differ from one kind of model to another."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, TypeVar

from reportgen.resources import translatable as _

# This is always `Wording`, which holds a TaskWords and so cannot be imported here.
Words = TypeVar("Words")

CLASSIFIER_CHAMPION_METRICS = (
    "average_precision",
    "f1",
    "recall",
    "precision",
    "flag_rate",
    "cost",
    "roc_auc",
    "brier",
    "log_loss",
)


class CalibrationWords(NamedTuple):
    """The sentence and the axis title that say what a task's probabilities are the chances of."""

    totals: str
    axis: str


def _nothing(_words: object) -> str:
    return ""


@dataclass(frozen=True, kw_only=True)
class TaskWords(Generic[Words]):
    run_metrics: tuple[str, ...] = ()
    """The metrics that are logged to the MLflow run."""
    headline_metrics: tuple[str, ...] = ()
    """The metrics that the index of versions and a recheck show first."""
    key_metrics: tuple[str, ...] = ()
    """The metrics that page 1 shows when there are no criteria."""
    group_metrics: tuple[str, ...] = ()
    """The metrics that a slice's table shows beside the one that it is ranked by."""
    champion_metrics: tuple[str, ...] = ()
    """The metrics to set against the champion's. The first that both models have gives the conclusion."""
    glossary_metrics: tuple[str, ...] = ()
    """Metrics that the glossary explains although they are not among the report's overall figures."""
    plain_names: Mapping[str, str] = field(default_factory=dict)
    """Everyday names for page 1, for the metrics whose usual one does not suit this task."""
    unequal_errors: Mapping[str, str] = field(default_factory=dict)
    """For each metric, a sentence that tells the gap between two groups as so many cases in 100."""
    in_every_class: str = _("{measure} in every class")
    in_one_class: str = _("{measure} in class “{name}”")
    baselines: tuple[str, ...] = ()
    """Keys of `Report.baselines`. Page 1 marks the first that the report has on its interval bars."""
    baseline_meaning: str = ""
    weights: str = _("Counts and costs are sums of weights.")
    """A sentence that says what sampling weights do to the figures."""
    calibration: CalibrationWords | None = None
    positives: Callable[[Words], str] = _nothing
    """What the positive cases are called if the settings give them no name."""
    cases: Callable[[Words], str] = _nothing
    """How many cases there are, and of which kinds."""
    truth: Callable[[Words], str] = _nothing
    """What the label column means."""
    output: Callable[[Words], str] = _nothing
    """What the model gives for a case."""
    outcome: Callable[[Words], str] = _nothing
    """What the model gets right and wrong, for the mail and the terminal."""
    no_weak_group: Callable[[Words], str] = _nothing
    champion_lead: Callable[[Words], str] = _nothing
    """A conclusion about the champion that says more than one from `champion_metrics` would."""
