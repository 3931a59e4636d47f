"""The spellings of a run, a registered version and a logged model."""

import re
from dataclasses import dataclass
from typing import TypeGuard

from reportgen.errors import ReportgenError, quoted
from reportgen.tracking.redaction import redacted

_RUN = re.compile(r"runs:/(?P<run_id>[\w-]+)(?:/(?P<path>.+))?")
_LOGGED_MODEL = re.compile(r"models:/(?P<model_id>m-[0-9a-f]{32})")
_ALIAS = re.compile(r"models:/(?P<name>[^/]+)@(?P<alias>[\w-]+)")
_VERSION = re.compile(r"models:/(?P<name>[^/]+)/(?P<version>\w+)")


@dataclass(frozen=True)
class Reference:
    run_id: str | None = None
    path: str | None = None
    model_id: str | None = None
    name: str | None = None
    version: str | None = None
    """A number, a stage or `latest`."""
    alias: str | None = None


def is_mlflow_uri(source: object) -> TypeGuard[str]:
    return isinstance(source, str) and source.startswith(("runs:", "models:"))


def parse(uri: str) -> Reference:
    for spelling in (_RUN, _LOGGED_MODEL, _ALIAS, _VERSION):
        if match := spelling.fullmatch(uri.rstrip("/")):
            return Reference(**match.groupdict())
    raise ReportgenError(
        f"{quoted(redacted(uri))} names no run or model version. Write runs:/ID, runs:/ID/PATH, "
        "models:/NAME/7, models:/NAME@alias, models:/NAME/latest or models:/MODEL_ID."
    )


def version_uri(name: str, version: str | int) -> str:
    return f"models:/{name}/{version}"
