"""Shortcuts from a table to Inputs."""

import pytest

from reportgen.errors import ReportgenError
from reportgen.settings.model import Settings
from reportgen.sources.formats.table import open_table
from reportgen.sources.report_inputs import OpenTables, inputs_from
from reportgen.sources.roles import Roles

LABEL = [True, False, True, False, False]
SCORE = [0.9, 0.6, 0.4, 0.3, 0.1]
FIVE = {"y": [1, 0, 1, 0, 0], "score": SCORE}


def read(source, tables=None, *, settings=None, **data):
    """`tables` holds the champion, tuning and labels tables; other keywords are `data` settings."""
    champion = {"champion": {}} if "champion" in (tables or {}) else {}
    settings = Settings.model_validate({"data": data, **champion, **(settings or {})})
    return inputs_from(settings, opened(source, settings, tables))


def opened(source, settings=Settings(), tables=None):  # noqa: B008 - settings are frozen
    tables = {"test": source, **(tables or {})}
    return OpenTables(
        Roles.given_in(settings), {role: open_table(one, settings.data) for role, one in tables.items()}
    )


def refusal(*args, **kwargs):
    with pytest.raises(ReportgenError) as caught:
        read(*args, **kwargs)
    return str(caught.value)


def assert_five(inputs):
    assert inputs.test.label.tolist() == LABEL
    assert inputs.test.candidate.score.tolist() == SCORE


def codes(inputs):
    return {finding.code for finding in inputs.findings}


def values_of(inputs, code):
    (finding,) = (finding for finding in inputs.findings if finding.code == code)
    return finding.values


def groups(inputs, name="by"):
    grouping = inputs.test.slices[name]
    return [grouping.names[at] for at in grouping.index]
