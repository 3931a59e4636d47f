"""`data.predict`: the candidate and the champion score the same rows."""

from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from reportgen.errors import ReportgenError, quoted, suggestion
from reportgen.settings.inputs import DataSettings
from reportgen.sources.columns.roles import Roles
from reportgen.sources.formats.table import Table, open_table
from reportgen.sources.tables_to_inputs import OpenTables
from reportgen.tracking.score.answer_columns import columns_of
from reportgen.tracking.score.loaded_model import LoadedModel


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
    truth = rows if labels is None or label in rows else labels.to_pandas()
    if label not in truth:
        found = f"no column {quoted(label)}" if label else "not set, and data.predict needs it"
        raise ReportgenError(f"data.label: {found}. {suggestion(label or 'label', map(str, truth.columns))}")
    classes = [str(name) for name in truth[label].dropna().unique() if str(name).strip()]

    added: dict[str, pd.Series[float]] = {}
    for name, model in models.items():
        own = roles.outputs[name]
        answer = model.answer(rows, [label, roles.id, roles.count, roles.weight, roles.cluster])
        columns = columns_of(answer, classes, roles, own.score, f"{name}:", model.uri)
        added |= columns.values
        scale = (own.scale or columns.scale) if columns.score else None
        roles = roles.with_output(name, score=columns.score, predicted=columns.predicted, scale=scale)
        roles = replace(roles, positive=roles.positive or columns.positive)
    return replace(open_table(rows.assign(**added), DataSettings()), origin=table.hashed_origin()), roles
