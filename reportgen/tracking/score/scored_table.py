"""`data.predict`: the candidate and the champion score the same rows."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Literal

import pandas as pd

from reportgen.errors import ReportgenError, quoted, suggestion
from reportgen.settings.inputs import DataSettings
from reportgen.settings.model import Settings
from reportgen.sources.changes import changed
from reportgen.sources.formats.table import Table, open_table
from reportgen.tracking.score.answer_columns import columns_of
from reportgen.tracking.score.loaded_model import LoadedModel

Models = Mapping[Literal["data", "champion"], LoadedModel]
"""By the section of the settings that names each one's columns."""

_PREFIXES = {"data": "candidate:", "champion": "champion:"}


def scored(table: Table, labels: Table | None, models: Models, settings: Settings) -> tuple[Table, Settings]:
    """The table with each model's columns added, and the settings that name them."""
    rows = table.to_pandas().reset_index(drop=True)
    data = settings.data
    truth = rows if labels is None or data.label in rows else labels.to_pandas()
    if data.label is None or data.label not in truth:
        found = (
            "not set, and data.predict needs it" if data.label is None else f"no column {quoted(data.label)}"
        )
        raise ReportgenError(
            f"data.label: {found}. {suggestion(data.label or 'label', map(str, truth.columns))}"
        )
    classes = [str(label) for label in truth[data.label].dropna().unique() if str(label).strip()]

    added: dict[str, pd.Series[float]] = {}
    for section, model in models.items():
        own = getattr(settings, section)
        answer = model.answer(rows, [data.label, data.id, data.count, data.weight, data.cluster])
        columns = columns_of(answer, classes, settings.data, own.score, _PREFIXES[section], model.uri)
        added |= columns.values
        scale = (own.scale or columns.scale) if columns.score else None
        settings = changed(settings, section, score=columns.score, predicted=columns.predicted, scale=scale)
        settings = changed(settings, "data", positive=settings.data.positive or columns.positive)
    return replace(open_table(rows.assign(**added), DataSettings()), origin=table.hashed_origin()), settings
