"""What each task supplies to a document."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from reportgen.rendering.document import Part, Sections
from reportgen.rendering.sections.first_page import Highlights
from reportgen.rendering.words.wording import TaskWords, Wording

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


@dataclass(frozen=True, kw_only=True)
class TaskView(TaskWords):
    """A task's words, and the parts of the document that only it can build."""

    highlights: Callable[[Wording], Highlights]
    """The large numbers of page 1."""
    sections: Callable[[Wording], Sections]
    """The task's own sections, which follow the findings. The one about its errors is named "errors"."""
    champion_parts: Callable[[Wording], Sequence[Part | None]] = lambda _words: ()
    """What the task adds to the section on the champion."""
    appendix_parts: Callable[[Wording], Sequence[Part | None]]
    """What the task puts under "Further figures"."""
