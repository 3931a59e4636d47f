"""The commented settings file that `reportgen init` writes from a table's columns."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from textwrap import wrap

import numpy as np

from reportgen.errors import ReportgenError
from reportgen.settings.inputs import DataSettings
from reportgen.settings.model import Settings
from reportgen.sources.columns.frame import Cases, Frame
from reportgen.sources.columns.inference import infer_settings, named_columns
from reportgen.sources.columns.layouts import IDS, folded
from reportgen.sources.columns.roles import Roles, infer_output, label_candidates, matching, stated_in_file
from reportgen.sources.formats.table import Table
from reportgen.sources.tables_to_inputs import inputs_from
from reportgen.sources.values.classes import distinct_classes, read_labels, usual_positive
from reportgen.sources.values.column import Column
from reportgen.sources.values.numbers import read_numbers

_COLUMNS_SURVEYED = 200
_FEW_GROUPS = 30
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
_REPORT = """\
# report:
#   signers: [Model owner, Risk]
"""


@dataclass
class _Survey:
    """What the columns hold, for when their names say nothing."""

    classes: dict[str, list[str]] = field(default_factory=dict)
    probabilities: list[str] = field(default_factory=list)


def starter_settings(table: Table, source: str) -> str:
    """Settings that run as they are. If the columns leave a choice, that is an error."""
    frame = Frame(table)
    survey = _survey(frame)
    guesses: dict[str, str] = {}
    try:
        roles = Settings(data=table.roles) if table.roles.label else _with_roles(frame, survey, guesses)
        inputs = inputs_from(roles, table)
    except ReportgenError as error:
        raise ReportgenError(
            f"{error}\nNo settings were written, as they would not run. Flags and settings go to reportgen "
            "run, as in: reportgen run SOURCE --label COLUMN --score COLUMN --set data.missing=drop"
        ) from error
    settings, metric = inputs.settings, "accuracy" if inputs.test.task == "multiclass" else "recall"
    sections = [
        _MODEL,
        "\n".join(_data_lines(settings.data, source, table, guesses)) + "\n",
        _THRESHOLDS if settings.data.score and metric == "recall" else "",
        _slices(survey, settings),
        _GATES.format(metric=metric),
        _REPORT,
    ]
    return "\n".join(filter(None, sections))


def _survey(frame: Frame) -> _Survey:
    survey, names = _Survey(), frame.table.names[:_COLUMNS_SURVEYED]
    frame.load(names)
    for name in names:
        column = frame.column(name, "data")
        if _holds_probabilities(column):
            survey.probabilities.append(name)
            continue
        with suppress(ReportgenError):
            if 1 < len(classes := distinct_classes(read_labels(column).values)) <= _FEW_GROUPS:
                survey.classes[name] = classes
    return survey


def _holds_probabilities(column: Column) -> bool:
    with suppress(ReportgenError):
        values = read_numbers(column).values
        return bool(((values > 0) & (values < 1)).any() and not ((values < 0) | (values > 1)).any())
    return False


def _with_roles(frame: Frame, survey: _Survey, guesses: dict[str, str]) -> Settings:
    """Roles from the names where they tell, else from the only column that could play them."""

    def inferred() -> Settings:
        return infer_settings(
            Settings(data=DataSettings.model_validate(guesses)), Cases(frame, frame, frame), []
        )

    two_valued = [name for name, classes in survey.classes.items() if len(classes) == 2]
    named = label_candidates(frame.table.names)
    scored = [name for name, classes in survey.classes.items() if _has_class_scores(frame, name, classes)]
    if not named and len(scored or two_valued) == 1:
        guesses["label"] = (scored or two_valued)[0]
    try:
        settings = inferred()
    except ReportgenError:
        if len(survey.probabilities) != 1:
            raise
        guesses["score"] = survey.probabilities[0]
        settings = inferred()
    label = settings.data.label or ""
    if label in two_valued and not (usual_positive(survey.classes[label]) or stated_in_file(frame, label)[0]):
        guesses["positive"] = _likely_positive(
            frame.column(label, "data.label"), survey.classes[label], settings
        )
        settings = inferred()
    return settings


def _has_class_scores(frame: Frame, label: str, classes: list[str]) -> bool:
    with suppress(ReportgenError):
        return isinstance(infer_output(frame, label, classes, None, [label], "data").score, dict)
    return False


def _likely_positive(column: Column, classes: list[str], settings: Settings) -> str:
    """The class that the score column is named after, else the rarer."""
    outputs = " ".join(map(folded, Roles(settings.data.score).columns))
    if len(named := [name for name in classes if folded(name) in outputs]) == 1:
        return named[0]
    found = read_labels(column).categories
    counts = dict(zip(found.values, np.bincount(found.index), strict=True))
    return min(classes, key=counts.__getitem__)


def _data_lines(data: DataSettings, source: str, table: Table, guesses: dict[str, str]) -> Iterator[str]:
    yield _comment(f"The columns: {', '.join(map(_yaml, table.names[:_COLUMNS_SURVEYED]))}").rstrip()
    yield "data:"
    yield f"  source: {_yaml(source)}"
    meanings = {
        "label": "the column with the truth",
        "positive": "the label that the model should flag",
        "score": "the model's score; for several classes, a column for each",
        "predicted": "the predicted label, for a model that gives no score",
    }
    for key, meaning in meanings.items():
        if (value := getattr(data, key)) is not None:
            doubt = "A GUESS, PLEASE CHECK: " if key in guesses else ""
            yield f"  {key}: {_yaml(value)}    # {doubt}{meaning}"
    for name in matching(table.names, IDS)[:1]:
        yield f"  # id: {_yaml(name)}    # to find repeated cases, and to join other tables"
    yield "  # missing: drop    # leave out rows that lack a label or score; the report says how many"


def _slices(survey: _Survey, settings: Settings) -> str:
    taken = {*named_columns(settings), *matching(survey.classes, IDS)}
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
