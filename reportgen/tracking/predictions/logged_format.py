"""The file that `log_predictions` writes: a Parquet table with its columns' roles in its metadata."""

import re
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Literal

import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import BaseModel, ValidationError

from reportgen.errors import ReportgenError, quoted
from reportgen.predictions import CANDIDATE, CHAMPION
from reportgen.settings.data_sections import SliceSettings
from reportgen.sources.classification.classes import class_key, positive_among
from reportgen.sources.roles import Roles

LOGGED_FOLDER = "reportgen-predictions"
ROLES_KEY = b"reportgen.roles"

Split = Literal["test", "tuning"]

DATASET_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,39}")
"""Capitals are left out because some stores would keep `OOT` and `oot` in one file."""
_DATASET_PATH = re.compile(rf"{LOGGED_FOLDER}/(?:[^/]+/)?dataset-({DATASET_NAME.pattern})\.parquet")


class LoggedRoles(BaseModel, frozen=True):
    format: Literal[1] = 1
    task: str | None = None
    label: str
    positive: str | None = None
    scores: dict[str, str] = {}
    """The score column of each class. Columns are named for their classes so that none can be mixed up."""
    score: str | None = None
    """For a multilabel model, the single column that holds the scores of all labels."""
    classes: tuple[str, ...] | None = None
    """For a multilabel model, all the labels, including any that no row has."""
    predicted: str | None = None
    id: str | None = None
    slices: dict[str, SliceSettings] = {}


def logged_folder(model_id: str | None = None) -> str:
    return f"{LOGGED_FOLDER}/{model_id}" if model_id else LOGGED_FOLDER


def logged_path(split: Split, model_id: str | None = None) -> str:
    return f"{logged_folder(model_id)}/{split}.parquet"


def dataset_path(name: str, model_id: str | None = None) -> str:
    """Return the path of a further data set, which lies beside the test table.

    Release 1.1 takes no other file in that folder for the test table, but takes any subfolder for a model's.
    """
    return f"{logged_folder(model_id)}/dataset-{name}.parquet"


def dataset_at(path: str) -> str | None:
    """Return the name of the data set that `log_predictions` stores at this path, if it stores one there."""
    return found[1] if (found := _DATASET_PATH.fullmatch(path)) else None


def read_roles(file: Path) -> LoggedRoles | None:
    """Return the roles stored in a file, or None if `log_predictions` did not write it."""
    try:
        stored = (pq.read_schema(file).metadata or {}).get(ROLES_KEY)
    except (pa.ArrowException, OSError):
        return None
    try:
        return LoggedRoles.model_validate_json(stored) if stored else None
    except ValidationError:
        raise ReportgenError(f"{file.name} was logged by a newer reportgen. Upgrade to read it.") from None


def with_candidate_roles(
    roles: Roles, logged: LoggedRoles, uri: str, gated: Collection[str | None] = ()
) -> Roles:
    """Fill in the roles that the settings leave open from those that were logged.

    If the settings have slices of their own, only the logged slices that a gate names are added.
    """
    slices = {
        name: one
        for name, one in logged.slices.items()
        if name not in roles.slices and (name in gated or not roles.slices)
    }
    roles = replace(
        roles, label=roles.label or logged.label, id=roles.id or logged.id, task=roles.task or logged.task
    )
    roles = replace(roles, positive=roles.positive or logged.positive, slices={**roles.slices, **slices})
    return _with_output(replace(roles, classes=roles.classes or logged.classes), CANDIDATE, logged, uri)


def with_champion_roles(roles: Roles, logged: LoggedRoles, uri: str) -> Roles:
    """Add the champion's logged columns, using its score for the candidate's positive class."""
    if roles.positive is None and 0 < len(logged.scores) <= 2:
        roles = replace(roles, positive=positive_among(logged.scores, None, uri))
    return _with_output(roles, CHAMPION, logged, uri)


def _with_output(roles: Roles, model: str, logged: LoggedRoles, uri: str) -> Roles:
    own, scores, positive = roles.outputs[model], logged.scores, roles.positive
    if not own.is_named:
        score = (
            scores[positive_among(scores, positive, uri)] if 0 < len(scores) <= 2 else scores or logged.score
        )
        return roles.with_output(model, score=score, predicted=logged.predicted)
    for name, column in scores.items():
        if column == own.score and positive and class_key(name) != class_key(positive):
            raise ReportgenError(
                f"{own.key}.score: {quoted(column)} was logged as the score for {quoted(name)}, but the "
                f"positive class is {quoted(positive)}. Leave {own.key}.score unset, or change data.positive."
            )
    return roles
