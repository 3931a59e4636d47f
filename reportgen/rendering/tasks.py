"""Each task's view. A new task is a folder like `binary/`, and an entry here."""

from reportgen.disclosure.excerpt import excerpt_of
from reportgen.language import Language
from reportgen.rendering.binary.view import BINARY
from reportgen.rendering.briefs.self_reported import UNMEASURED
from reportgen.rendering.multiclass.view import MULTICLASS
from reportgen.rendering.multilabel.view import MULTILABEL
from reportgen.rendering.regression.view import REGRESSION
from reportgen.rendering.words.task_view import TaskView
from reportgen.rendering.words.wording import Wording
from reportgen.report.model import Report

_VIEWS = {"binary": BINARY, "multiclass": MULTICLASS, "multilabel": MULTILABEL, "regression": REGRESSION}


def task_view(report: Report) -> TaskView[Wording]:
    return _VIEWS[report.data.task] if report.data.task else UNMEASURED


def wording(report: Report, language: Language) -> Wording:
    """It sees only what may leave the company, and so does every page that is made with it."""
    return Wording(excerpt_of(report), language, task_view(report))
