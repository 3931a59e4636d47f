"""From settings to Inputs: find each table, wherever it is, and have it read."""

import re
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from reportgen.errors import ReportgenError, listed, quoted
from reportgen.predictions import Claims, Inputs
from reportgen.report.model import OriginRole
from reportgen.settings.model import Settings
from reportgen.sources.formats.table import open_table
from reportgen.sources.report_inputs import OpenTables, inputs_from
from reportgen.sources.roles import Roles
from reportgen.tracking.connection import connect
from reportgen.tracking.errors import OnlyClaimsError
from reportgen.tracking.uris import is_mlflow_uri

if TYPE_CHECKING:
    from reportgen.tracking.read.downloads import Store

MAX_LOGO_BYTES = 500_000
_LOGO_TYPES = {".png": "image/png", ".jpg": "image/jpeg", ".jpeg": "image/jpeg", ".svg": "image/svg+xml"}
_NO_SOURCE = "data.source: not set. Name a file, runs:/ID or models:/NAME/VERSION."


def load_or_claims(settings: Settings, data: object | None, tracking_uri: str | None) -> Inputs | Claims:
    try:
        return load(settings, data, tracking_uri)
    except OnlyClaimsError as found:
        return replace(found.claims, logo=read_logo(settings.report.logo))


def load(settings: Settings, data: object | None = None, tracking_uri: str | None = None) -> Inputs:
    """Everything that the settings name. `data` is an in-memory table that stands in for `data.source`."""
    with open_tables(settings, data, tracking_uri) as opened:
        return inputs_from(settings, opened)


@contextmanager
def open_tables(settings: Settings, data: object | None, tracking_uri: str | None) -> Iterator[OpenTables]:
    """Downloads end with the block."""
    logo = read_logo(settings.report.logo)
    if data is None and settings.data.source is None and not settings.model.uri:
        raise ReportgenError(_NO_SOURCE)
    if settings.data.predict and not settings.model.uri:
        raise ReportgenError("data.predict: no model to load. Name it with --model, such as models:/NAME/7.")
    opened = replace(_open_local(settings, data), logo=logo)
    sources = [settings.data.source, *_further_sources(settings).values()]
    if not (settings.model.uri or any(map(is_mlflow_uri, sources))):
        yield opened
        return
    from reportgen.tracking.read.tables import add_from_mlflow

    with _store(tracking_uri) as store:
        add_from_mlflow(store, settings, opened)
        yield replace(opened, findings=store.findings)


@contextmanager
def open_source(settings: Settings, tracking_uri: str | None = None) -> Iterator[OpenTables]:
    """The table at `data.source`. A download ends with the block."""
    if settings.data.source is None:
        raise ReportgenError(_NO_SOURCE)
    opened = _open_local(settings, None)
    if not is_mlflow_uri(settings.data.source):
        yield opened
        return
    from reportgen.tracking.read.tables import add_test

    with _store(tracking_uri) as store:
        add_test(store, settings, settings.data.source, opened)
        yield opened


@contextmanager
def _store(tracking_uri: str | None) -> Iterator["Store"]:
    from reportgen.tracking.read.downloads import Store

    with connect(tracking_uri) as client, TemporaryDirectory(prefix="reportgen-") as scratch:
        yield Store(client, Path(scratch))


def _further_sources(settings: Settings) -> dict[OriginRole, str | None]:
    return {
        "champion": settings.champion.source if settings.champion else None,
        "tuning": settings.tuning.source if settings.tuning else None,
        "labels": settings.data.labels_from,
    }


def _open_local(settings: Settings, data: object | None) -> OpenTables:
    """Each table that is not in MLflow."""
    opened, source = OpenTables(Roles.given_in(settings), {}), settings.data.source
    if data is not None or (source is not None and not is_mlflow_uri(source)):
        opened.tables["test"] = open_table(source if data is None else data, settings.data)
    if settings.model.name is None and (source or data is None):
        opened.resolved["model.name"] = file_name(source or settings.model.uri or "")
    for role, source in _further_sources(settings).items():
        if not source or is_mlflow_uri(source):
            continue
        test, path = opened.tables.get("test"), Path(source)
        if role == "champion" and test and path.name in test.names and not path.exists():
            raise ReportgenError(
                f"champion.source: {quoted(path.name)} is a column, not a file. Name it in "
                "champion.score instead."
            )
        sheet = settings.tuning.sheet if settings.tuning and role == "tuning" else None
        opened.tables[role] = open_table(source, settings.data.for_another_table(sheet))
    return opened


def file_name(source: str) -> str | None:
    """Without its extensions; for a glob, its folder's."""
    names = [name for name in Path(source).parts[1:] if "*" not in name]
    return re.sub(r"(\.[A-Za-z]\w*)+$", "", names[-1]) or None if names else None


def read_logo(location: str | None) -> str | None:
    if location is None:
        return None
    path = Path(location)
    if (media_type := _LOGO_TYPES.get(path.suffix.lower())) is None:
        raise ReportgenError(
            f"report.logo: {quoted(path.name)} does not end in one of {listed(_LOGO_TYPES)}."
        )
    if not path.is_file():
        raise ReportgenError(f"report.logo: no file {quoted(path.name)} in {path.parent}. Check the path.")
    if path.stat().st_size > MAX_LOGO_BYTES:
        raise ReportgenError(f"report.logo: {quoted(path.name)} is over {MAX_LOGO_BYTES:,} bytes. Shrink it.")
    return f"data:{media_type};base64,{b64encode(path.read_bytes()).decode()}"
