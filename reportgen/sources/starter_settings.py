"""The commented settings file that `reportgen init` writes from a table's columns."""

import json
from collections.abc import Iterator
from dataclasses import replace
from textwrap import wrap

from reportgen.errors import ReportgenError
from reportgen.settings.data_sections import DataSettings
from reportgen.settings.model import Settings
from reportgen.sources.columns.frame import Frame
from reportgen.sources.columns.roles import Roles
from reportgen.sources.formats.table import Table
from reportgen.sources.layouts import IDS, matching
from reportgen.sources.survey import COLUMNS_SURVEYED, Survey
from reportgen.sources.tables_to_inputs import OpenTables, inputs_from

_SLICES_OFFERED = 5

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
# gates:
#   good_enough: {{metric: {metric}, at_least: 0.8}}
"""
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
_REPORT = """\
# report:
#   signers: [Model owner, Risk]
"""
_BY_TASK: dict[str | None, tuple[str, str]] = {
    "regression": (_TOLERANCE, "r2"),
    "multilabel": (_LABELS, "f1_micro"),
}
"""A task's own lines, and the metric of its gate."""


def starter_settings(opened: OpenTables, source: str) -> str:
    """Settings that run as they are. If the columns leave a choice, that is an error."""
    table = opened.tables["test"]
    survey = Survey(Frame(table))
    try:
        roles = opened.roles if opened.roles.label else survey.guess_roles(opened.roles)
        settings = inputs_from(Settings(), replace(opened, roles=roles)).settings
    except ReportgenError as error:
        raise ReportgenError(
            f"{error}\nNo settings were written, as they would not run. Flags and settings go to reportgen "
            "run, as in: reportgen run SOURCE --label COLUMN --score COLUMN --set data.missing=drop"
        ) from error
    own_lines, metric = _BY_TASK.get(settings.task, ("", "recall" if settings.data.positive else "accuracy"))
    sections = [
        _MODEL,
        "\n".join(_data_lines(settings.data, source, table, survey.guessed)) + "\n",
        _THRESHOLDS if settings.data.score and settings.data.positive else "",
        own_lines,
        _slices(survey, settings),
        _GATES.format(metric=metric),
        _REPORT,
    ]
    return "\n".join(filter(None, sections))


def _data_lines(data: DataSettings, source: str, table: Table, guessed: set[str]) -> Iterator[str]:
    yield _comment(f"The columns: {', '.join(map(_yaml, table.names[:COLUMNS_SURVEYED]))}").rstrip()
    yield "data:"
    yield f"  source: {_yaml(source)}"
    meanings = {
        "label": "the column with the truth",
        "positive": "the label that the model should flag",
        "score": "the model's score; for several classes, a column for each",
        "predicted": "the predicted label or number; beside a score, the model's own decision",
    }
    for key, meaning in meanings.items():
        if (value := getattr(data, key)) is not None:
            doubt = "A GUESS, PLEASE CHECK: " if key in guessed else ""
            yield f"  {key}: {_yaml(value)}    # {doubt}{meaning}"
    for name in matching(table.names, IDS)[:1]:
        yield f"  # id: {_yaml(name)}    # to find repeated cases, and to join other tables"
    yield "  # missing: drop    # leave out rows that lack a label or score; the report says how many"


def _slices(survey: Survey, settings: Settings) -> str:
    taken = {*Roles.given_in(settings).columns, *matching(survey.classes, IDS)}
    offered = [name for name in survey.classes if name not in taken][:_SLICES_OFFERED]
    lines = [f"#   {_yaml(name)}: {{column: {_yaml(name)}}}\n" for name in offered]
    return "".join(["# Figures for each group of a column.\n# slices:\n", *lines]) if lines else ""


def _yaml(value: object) -> str:
    """JSON is YAML, once the characters that YAML does not print are escaped."""
    text = json.dumps(value, ensure_ascii=False)
    return "".join(char if char.isprintable() else f"\\U{ord(char):08x}" for char in text)


def _comment(text: str) -> str:
    printable = "".join(char if char.isprintable() else " " for char in text)
    return "".join(f"# {line}\n" for line in wrap(printable, 106))
