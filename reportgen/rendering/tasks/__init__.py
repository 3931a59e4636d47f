"""What a document says for each kind of model. A new task is a module here, and an entry in `_VIEWS`."""

from reportgen.disclosure.excerpt import excerpt_of
from reportgen.language import Language
from reportgen.rendering.tasks.binary import BINARY
from reportgen.rendering.tasks.multiclass import MULTICLASS
from reportgen.rendering.tasks.multilabel import MULTILABEL
from reportgen.rendering.tasks.regression import REGRESSION
from reportgen.rendering.tasks.task_view import TaskView
from reportgen.rendering.words.wording import TaskWords, Wording
from reportgen.report.model import Report

_VIEWS = {"binary": BINARY, "multiclass": MULTICLASS, "multilabel": MULTILABEL, "regression": REGRESSION}


def task_view(report: Report) -> TaskView:
    assert report.data.task is not None
    return _VIEWS[report.data.task]


def task_words(report: Report) -> TaskWords:
    """Return the words of the report's task. A self-reported run has no task, and so gets the defaults."""
    return task_view(report) if report.data.task else TaskWords()


def wording(report: Report, language: Language) -> Wording:
    """Return the wording of the part of the report that may leave the company. Every page is made from it."""
    return Wording(excerpt_of(report), language, task_words(report))
