"""All that a document says differently for one kind of model."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from reportgen.rendering.words.wording import Wording

Phrase = Callable[["Wording"], str]


class ChanceWords(NamedTuple):
    """What a probability is the chance of, in the calibration section."""

    totals: str
    axis: str
    spread: str
    came_true: str
    did_not: str


@dataclass(frozen=True)
class TaskView:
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
    positives: Phrase
    cases: Phrase
    outcome: Phrase
    """What the model gets right and wrong."""
    mistakes: Phrase
    no_weak_group: Phrase
    sections: tuple[Callable[["Wording"], object], ...]
    """Templates find what each returns in `view`, under the function's name."""
