"""Write the commented settings file that `reportgen init` makes from a table's columns."""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from textwrap import wrap

import numpy as np

from reportgen.errors import ReportgenError
from reportgen.predictions import CANDIDATE, Inputs
from reportgen.settings.data_sections import DataSettings
from reportgen.settings.grades import grade_key
from reportgen.settings.model import Settings
from reportgen.sources.classification.classes import distinct_classes, read_labels, usual_positive
from reportgen.sources.column_names import IDS, label_candidates, names_matching, normalised
from reportgen.sources.formats.table import Table
from reportgen.sources.frame import Cases, Frame
from reportgen.sources.inference.column_roles import columns_by_label, infer_roles
from reportgen.sources.inference.score_columns import score_candidates
from reportgen.sources.report_inputs import OpenTables, inputs_from
from reportgen.sources.roles import Roles
from reportgen.sources.task_readers import infer_output
from reportgen.sources.values.numbers import read_numbers
from reportgen.sources.values.vectors import is_one_hot

_SLICES_OFFERED = 5
_COLUMNS_EXAMINED = 200
_FEW_GROUPS = 30

_MODEL = """\
# Settings for `reportgen run -c FILE`. Paths start at this file. Remove a "# " to use a line.

# model:
#   name: my-model
#   version: "1"
#   owner: The team that answers for it
#   purpose: What it does, in one sentence for page 1.
"""
_THRESHOLDS = """\
# A case is flagged when its score is at least the threshold. Page 1 and gates use the first.
# thresholds:
#   standard: 0.5
#   review: {capacity: 0.02}    # the lowest threshold that flags at most 2% of cases
"""
_GATES = """\
# Without gates the verdict is "not assessed". A gate passes when its whole 95% interval meets the limit.
# Choose limits by what the business needs, before the test. `reportgen plan` says how many cases they take.
"""
_EXAMPLE_GATE = """\
# gates:
#   good_enough: {{metric: {metric}, at_least: {limit:g}}}    # an example that these cases support
"""
_NO_GATE = "# These cases support no useful limit on {metric}. Run the report to see why.\n"
_EXAMPLE_LIMITS = (0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.1)
_TOLERANCE = """\
task: regression

# An error this small is fine: a number in the label's unit, or a share of the label.
# tolerance: 10%
"""
_LABELS = """\
task: multilabel

# With scores, a label is given at or above its threshold, which is 0.5 for probabilities unless set.
# thresholds:
#   standard: {per_label: {"*": 0.5}}    # "*" is every label that you do not name beside it
"""
_GRADED = """\
task: graded

# A grade that is a number has no direction until it is given one.
# metrics:
#   GRADE: {better: higher}
"""
_REPORT = """\
# report:
#   signers: [Model owner, Risk]
"""
_BY_TASK: dict[str | None, tuple[str, str]] = {
    "regression": (_TOLERANCE, "r2"),
    "multilabel": (_LABELS, "f1_micro"),
}
"""For each task, the extra lines of its settings file and the metric of its example gate."""
_WITHOUT_THRESHOLD = {"recall": "roc_auc", "f1_micro": "roc_auc_micro"}


def starter_settings(
    opened: OpenTables, source: str, supported_floor: Callable[[Inputs, str], float | None]
) -> str:
    """Return the text of settings that run as they are. Raise an error if the columns leave a choice open.

    `supported_floor` gives the highest limit on a metric that the rows meet.
    """
    table = opened.tables["test"]
    guesser = _ColumnGuesser(Frame(table))
    try:
        roles = (
            opened.roles if opened.roles.label or opened.roles.grades else guesser.guess_roles(opened.roles)
        )
        inputs = inputs_from(Settings(), replace(opened, roles=roles))
    except ReportgenError as error:
        raise ReportgenError(
            f"{error}\nNo settings were written, as they would not run. init takes --label, --score, "
            "--predicted, --positive and --task. Other settings go to reportgen run, as in: reportgen run "
            "SOURCE --set data.missing=drop"
        ) from error
    settings = inputs.settings
    own_lines, metric = _BY_TASK.get(settings.task, ("", "recall" if settings.data.positive else "accuracy"))
    if grades := settings.data.grades:
        checks = [key for key, each in settings.metrics.items() if each.unit == "share"]
        own_lines, metric = _GRADED, next(iter(checks), grade_key(grades[0]))
    if inputs.test.candidate.scale == "raw" and inputs.test.candidate.predicted is None:
        metric = _WITHOUT_THRESHOLD.get(metric, metric)
    floor = supported_floor(inputs, metric) or 0.0
    limit = next((each for each in _EXAMPLE_LIMITS if each <= floor), None)
    sections = [
        _MODEL,
        "\n".join(_data_lines(settings.data, source, table, guesser.guessed)) + "\n",
        _THRESHOLDS if settings.data.score and settings.data.positive else "",
        own_lines or (f"task: {opened.roles.task}\n" if opened.roles.task else ""),
        _slices(guesser, settings),
        _GATES + (_EXAMPLE_GATE if limit else _NO_GATE).format(metric=metric, limit=limit),
        _REPORT,
    ]
    return "\n".join(filter(None, sections))


def _data_lines(data: DataSettings, source: str, table: Table, guessed: set[str]) -> Iterator[str]:
    yield _comment(f"The columns: {', '.join(map(_yaml, table.names[:_COLUMNS_EXAMINED]))}").rstrip()
    yield "data:"
    yield f"  source: {_yaml(source)}"
    meanings = {
        "label": "the column with the truth",
        "positive": "the label that the model should flag",
        "score": "the model's score; for several classes, a column for each",
        "predicted": "the predicted label or number; beside a score, the model's own decision",
        "grades": "the columns of pass and fail, or of numbers",
    }
    for key, meaning in meanings.items():
        if (value := getattr(data, key)) not in (None, ()):
            doubt = "A GUESS, PLEASE CHECK: " if key in guessed else ""
            yield f"  {key}: {_yaml(value)}    # {doubt}{meaning}"
    for name in names_matching(table.names, IDS)[:1]:
        yield f"  # id: {_yaml(name)}    # to find repeated cases, and to join other tables"
    yield "  # date: COLUMN    # to show the period, and to allow for errors that come in streaks"
    yield "  # missing: drop    # leave out rows that lack a label or score; the report says how many"


def _slices(guesser: "_ColumnGuesser", settings: Settings) -> str:
    taken = {*Roles.given_in(settings).columns, *names_matching(guesser.classes, IDS)}
    offered = [name for name in guesser.classes if name not in taken][:_SLICES_OFFERED]
    lines = [f"#   {_yaml(name)}: {{column: {_yaml(name)}}}\n" for name in offered]
    return "".join(["# Figures for each group of a column.\n# slices:\n", *lines]) if lines else ""


def _yaml(value: object) -> str:
    """Write a value as JSON, which is valid YAML once the unprintable characters are escaped."""
    text = json.dumps(value, ensure_ascii=False)
    return "".join(char if char.isprintable() else f"\\U{ord(char):08x}" for char in text)


def _comment(text: str) -> str:
    printable = "".join(char if char.isprintable() else " " for char in text)
    return "".join(f"# {line}\n" for line in wrap(printable, 106))


class _ColumnGuesser:
    """Guesses roles from what the columns hold, for when their names say nothing."""

    def __init__(self, frame: Frame) -> None:
        self._frame, self._probabilities = frame, []
        self.classes: dict[str, list[str]] = {}
        """The classes of each column that has only a few distinct values."""
        self.guessed: set[str] = set()
        names = frame.table.names[:_COLUMNS_EXAMINED]
        for name, column in zip(names, frame.columns(names, "data"), strict=True):
            with suppress(ReportgenError):
                values = read_numbers(column).values
                if ((values > 0) & (values < 1)).any() and not ((values < 0) | (values > 1)).any():
                    self._probabilities.append(name)
                    continue
            with suppress(ReportgenError):
                if 1 < len(classes := distinct_classes(read_labels(column).values)) <= _FEW_GROUPS:
                    self.classes[name] = classes

    def guess_roles(self, roles: Roles) -> Roles:
        """Infer each role from the columns' names, or else guess the only column that could play it."""
        cases = Cases(self._frame, self._frame)
        by_label = columns_by_label(self._frame, self._frame.table.names)
        if by_label and not is_one_hot(self._frame.first_rows(by_label.values())):
            self.guessed.add("label")
            return replace(roles, label=next(iter(by_label.values())), label_by_class=by_label)
        two_valued = [name for name, classes in self.classes.items() if len(classes) == 2]
        labels = [*filter(self._has_class_scores, self.classes)] or two_valued
        if not label_candidates(self._frame.table.names) and len(labels) == 1:
            roles = replace(roles, label=labels[0])
            self.guessed.add("label")
        try:
            found = infer_roles(cases, roles, infer_output, [])
        except ReportgenError:
            if len(self._probabilities) != 1 or roles.outputs[CANDIDATE].is_named:
                raise
            roles = roles.with_output(CANDIDATE, score=self._probabilities[0])
            self.guessed.add("score")
            found = infer_roles(cases, roles, infer_output, [])
        # The scores may name a third class that no row has.
        is_binary = found.label in two_valued and len(found.outputs[CANDIDATE].score_columns) <= 2
        if is_binary and not (found.positive or usual_positive(self.classes[found.label])):
            roles = replace(roles, positive=self._likely_positive(found))
            self.guessed.add("positive")
        return roles

    def _has_class_scores(self, label: str) -> bool:
        others = [name for name in self._frame.table.names if name != label]
        return any(
            isinstance(one, dict) for one in score_candidates(others, label, self.classes[label], None)
        )

    def _likely_positive(self, roles: Roles) -> str:
        """Return the class that the score column is named after, or else the rarer class."""
        classes = self.classes[roles.label]
        scores = " ".join(map(normalised, roles.outputs[CANDIDATE].score_columns))
        if len(named := [name for name in classes if normalised(name) in scores]) == 1:
            return named[0]
        found = read_labels(self._frame.column(roles.label, "data.label")).categories
        counts = dict(zip(found.values, np.bincount(found.index), strict=True))
        return min(classes, key=counts.__getitem__)
