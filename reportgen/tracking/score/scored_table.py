"""`data.predict`: the candidate and the champion score the same rows."""

from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from reportgen.errors import ReportgenError, quoted, suggestion
from reportgen.settings.data_sections import DataSettings
from reportgen.sources.formats.in_memory import as_arrow
from reportgen.sources.formats.table import Table, open_table
from reportgen.sources.inference.column_roles import holds_amounts
from reportgen.sources.report_inputs import OpenTables
from reportgen.sources.roles import Roles
from reportgen.sources.values.column import Column
from reportgen.sources.values.vectors import holds_lists
from reportgen.tracking.score.answer_columns import columns_of, number_columns
from reportgen.tracking.score.loaded_model import Answer, LoadedModel


def add_scores(models: Mapping[str, LoadedModel], opened: OpenTables) -> None:
    tables = opened.tables
    if "tuning" in tables:
        tables["tuning"], _ = _scored(tables["tuning"], tables.get("labels"), models, opened.roles)
    tables["test"], opened.roles = _scored(tables["test"], tables.get("labels"), models, opened.roles)


def _scored(
    table: Table, labels: Table | None, models: Mapping[str, LoadedModel], roles: Roles
) -> tuple[Table, Roles]:
    """The table with each model's columns added, and the roles that name them."""
    rows, label = table.to_pandas().reset_index(drop=True), roles.label
    origin = table.hashed_origin()
    truth = rows if labels is None or label in rows else labels.to_pandas()
    if label not in truth:
        found = f"no column {quoted(label)}" if label else "not set, and data.predict needs it"
        raise ReportgenError(f"data.label: {found}. {suggestion(label or 'label', map(str, truth.columns))}")
    cells = as_arrow(truth[label])
    if roles.task == "multilabel" or holds_lists(Column(label, len(cells), cells.iterchunks)):
        raise ReportgenError(
            "data.predict: does not work with several labels a case. Score the rows, and pass the scores to "
            "log_predictions."
        )
    not_features = [label, roles.id, roles.count, roles.weight, roles.cluster]
    answers = {name: model.answer(rows, not_features) for name, model in models.items()}
    is_regression = _is_regression(truth[label], next(iter(answers.values())), roles)
    distinct = [] if is_regression else truth[label].dropna().unique()
    classes = [str(name) for name in distinct if str(name).strip()]

    added: dict[str, pd.Series[float]] = {}
    for name, model in models.items():
        own = roles.outputs[name]
        if is_regression:
            columns = number_columns(answers[name], roles, name, model.uri)
        else:
            columns = columns_of(answers[name], classes, roles, own.score, f"{name}:", model.uri)
        added |= columns.values
        scale = (own.scale or columns.scale) if columns.score else None
        roles = roles.with_output(name, score=columns.score, predicted=columns.predicted, scale=scale)
        roles = replace(roles, positive=roles.positive or columns.positive)
    return replace(open_table(rows.assign(**added), DataSettings()), origin=origin), roles


def _is_regression(labels: "pd.Series[float]", answer: Answer, roles: Roles) -> bool:
    if roles.task or roles.interval:
        return roles.task in (None, "regression")
    if roles.positive or roles.classes or roles.costs or len(answer.classes or ()) > 2:
        return False
    sides = (as_arrow(each) for each in (labels, answer.values.iloc[:, 0]))
    return holds_amounts(*(Column("", len(each), each.iterchunks) for each in sides))
