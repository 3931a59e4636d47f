"""All that a document says differently for one kind of model."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

Words = TypeVar("Words")
"""Always `Wording`, which holds a TaskView and so cannot be imported here."""


class ChanceWords(NamedTuple):
    """What a probability is the chance of, in the calibration section."""

    totals: str
    axis: str
    spread: str
    came_true: str
    did_not: str


@dataclass(frozen=True)
class TaskView(Generic[Words]):
    run_metrics: tuple[str, ...]
    """Logged to an MLflow run."""
    headline_metrics: tuple[str, ...]
    """In the index of versions."""
    key_metrics: tuple[str, ...]
    """On page 1, when there are no criteria."""
    group_metrics: tuple[str, ...]
    champion_metrics: tuple[str, ...]
    glossary_metrics: tuple[str, ...]
    """Explained although they are not among the figures."""
    plain_names: Mapping[str, str]
    """Metrics in everyday words. Any other goes by its label."""
    baseline: str
    chances: ChanceWords
    positives: Callable[[Words], str]
    cases: Callable[[Words], str]
    outcome: Callable[[Words], str]
    """What the model gets right and wrong."""
    mistakes: Callable[[Words], str]
    no_weak_group: Callable[[Words], str]
    sections: tuple[Callable[[Words], object], ...]
    """Templates find what each returns in `view`, under the function's name."""
