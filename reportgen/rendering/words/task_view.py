"""All that a document says differently for one kind of model."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, TypeVar

from reportgen.resources import translatable as _

Words = TypeVar("Words")
"""Always `Wording`, which holds a TaskView and so cannot be imported here."""


class ChanceWords(NamedTuple):
    """What a probability is the chance of, in the calibration section."""

    totals: str
    axis: str


@dataclass(frozen=True, kw_only=True)
class TaskView(Generic[Words]):
    run_metrics: tuple[str, ...]
    """Logged to an MLflow run."""
    headline_metrics: tuple[str, ...]
    """In the index of versions."""
    key_metrics: tuple[str, ...]
    """On page 1, when there are no criteria."""
    group_metrics: tuple[str, ...]
    unequal_errors: Mapping[str, str] = field(default_factory=dict)
    """By metric: a gap between two groups, told as so many of 100."""
    champion_metrics: tuple[str, ...]
    """Compared with the champion's, with those of gates. The first that both models have gives the lead."""
    glossary_metrics: tuple[str, ...] = ()
    """Explained although they are not among the figures."""
    plain_names: Mapping[str, str]
    """Metrics in everyday words. Any other goes by its label."""
    in_every_class: str = _("{measure} in every class")
    in_one_class: str = _("{measure} in class “{name}”")
    baseline: tuple[tuple[str, ...], str]
    """Keys of `Report.baselines`, of which the first found is marked on the key figures, and what it is."""
    weights: str = _("Counts and costs are sums of weights.")
    """What sampling weights do to the figures."""
    chances: ChanceWords | None = None
    """For a task that fills `Report.calibration`."""
    positives: Callable[[Words], str] | None = None
    cases: Callable[[Words], str]
    truth: Callable[[Words], str]
    """What the label means."""
    output: Callable[[Words], str]
    """What the model gives for a case."""
    outcome: Callable[[Words], str]
    """What the model gets right and wrong, for the mail and the terminal."""
    no_weak_group: Callable[[Words], str]
    champion_lead: Callable[[Words], str] | None = None
    """A more telling comparison than that of `champion_metrics`, or nothing."""
    sections: tuple[Callable[[Words], object], ...]
    """A `Section` is shown before the champion. Templates find anything else in `view`, under the function's
    name: `headlines` for page 1, `further` for the appendix, and if there is one `champion_exhibits`."""
