"""What a document says for each kind of model. A new task is a module here, and an entry in `_VIEWS`."""

from dataclasses import replace

from reportgen.disclosure.excerpt import excerpt_of
from reportgen.language import Language
from reportgen.rendering.tasks.binary import BINARY
from reportgen.rendering.tasks.graded import graded_view
from reportgen.rendering.tasks.multiclass import MULTICLASS
from reportgen.rendering.tasks.multilabel import MULTILABEL
from reportgen.rendering.tasks.regression import REGRESSION
from reportgen.rendering.tasks.task_view import TaskView
from reportgen.rendering.words.wording import TaskWords, Wording
from reportgen.report.judgements import figures_at, value_of
from reportgen.report.model import Report

_VIEWS = {"binary": BINARY, "multiclass": MULTICLASS, "multilabel": MULTILABEL, "regression": REGRESSION}
_MOST_BESIDE = 2


def task_view(report: Report) -> TaskView:
    assert report.data.task is not None
    return _with_own_metrics(graded_view(report) if report.grades else _VIEWS[report.data.task], report)


def _with_own_metrics(view: TaskView, report: Report) -> TaskView:
    """Give the team's own metrics a place in the task's tables, as far as those have room."""
    figures = figures_at(report.candidate, report.operating)
    every = [each.key for each in report.own_measures]
    measured = [key for key in every if value_of(figures, key) is not None]
    per_case = [key for key in measured if not report.metric(key).is_total]
    return replace(
        view,
        run_metrics=(*view.run_metrics, *measured),
        key_metrics=(*view.key_metrics, *measured[:_MOST_BESIDE]),
        group_metrics=(*view.group_metrics, *per_case[:_MOST_BESIDE]),
        champion_metrics=(*view.champion_metrics, *measured),
        glossary_metrics=(*view.glossary_metrics, *every),
    )


def task_words(report: Report) -> TaskWords:
    """Return the words of the report's task. A self-reported run has no task, and so gets the defaults."""
    return task_view(report) if report.data.task else TaskWords()


def wording(report: Report, language: Language) -> Wording:
    """Return the wording of the part of the report that may leave the company. Every page is made from it."""
    return Wording(excerpt_of(report), language, task_words(report))
