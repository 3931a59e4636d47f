"""The format of `log_predictions`: a Parquet file on the run, with its columns' roles in its metadata."""

from pathlib import Path
from typing import Literal

import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import BaseModel, ValidationError

from reportgen.errors import ReportgenError
from reportgen.settings.data_sections import SliceSettings

LOGGED_FOLDER = "reportgen-predictions"
ROLES_KEY = b"reportgen.roles"

Split = Literal["test", "tuning"]


class LoggedRoles(BaseModel, frozen=True):
    format: Literal[1] = 1
    task: str | None = None
    label: str
    positive: str | None = None
    scores: dict[str, str] = {}
    """The column of each class. A column is named for its class, so it cannot be taken for another's."""
    score: str | None = None
    """Multilabel: the one column that holds each label's score."""
    classes: tuple[str, ...] | None = None
    """Multilabel: the labels, with those that no row has."""
    predicted: str | None = None
    id: str | None = None
    slices: dict[str, SliceSettings] = {}


def logged_path(split: Split, model_id: str | None = None) -> str:
    return "/".join(filter(None, [LOGGED_FOLDER, model_id, f"{split}.parquet"]))


def read_roles(file: Path) -> LoggedRoles | None:
    """None for a table that `log_predictions` did not write."""
    try:
        stored = (pq.read_schema(file).metadata or {}).get(ROLES_KEY)
    except (pa.ArrowException, OSError):
        return None
    try:
        return LoggedRoles.model_validate_json(stored) if stored else None
    except ValidationError:
        raise ReportgenError(f"{file.name} was logged by a newer reportgen. Upgrade to read it.") from None
