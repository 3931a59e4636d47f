"""How a version is known in the records, and which version it was copied from."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING

from reportgen.tracking.attach.model_records import RECORDS_TAG, ModelRecords
from reportgen.tracking.attach.session import Session
from reportgen.tracking.errors import AbsentError
from reportgen.tracking.targets import reference_in

if TYPE_CHECKING:
    from mlflow.entities.model_registry import ModelVersion

_KEY = re.compile(r"v(\d+)t(\d+)")


def key_of(version: "ModelVersion") -> str:
    """It outlasts a rename, and differs for a new version that reuses a name and a number."""
    return f"v{version.version}t{version.creation_timestamp}"


def parse_key(key: str) -> tuple[str, int] | None:
    """The version's number, and its time of registration."""
    return (found[1], int(found[2])) if (found := _KEY.fullmatch(key)) else None


def is_copy(version: "ModelVersion") -> bool:
    return (reference_in(version.source).version or "").isdecimal()


def source_of(session: Session, copy: "ModelVersion") -> "tuple[ModelRecords, ModelVersion] | None":
    """None if it is no copy, or if its source's name now leads nowhere or to another version."""
    if not is_copy(copy):
        return None
    named = reference_in(copy.source)
    model = ModelRecords(session, str(named.name))
    try:
        session.model(model.name)
        version = model.version(str(named.version))
    except AbsentError:
        return None
    is_source = version.creation_timestamp < copy.creation_timestamp and version.run_id == copy.run_id
    return (model, version) if is_source else None


def runs_named_in(tags: Mapping[str, str]) -> dict[str, list[str]]:
    """By version's key, the runs that keep its records. A copy has these tags from its sources."""
    named = {key.removeprefix(RECORDS_TAG): tag for key, tag in tags.items() if key.startswith(RECORDS_TAG)}
    return {key: tag.split() for key, tag in named.items() if parse_key(key)}
