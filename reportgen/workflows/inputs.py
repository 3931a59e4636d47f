"""From settings to Inputs: find each table, wherever it is, and have it read."""

import re
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from reportgen.errors import ReportgenError, listed, quoted
from reportgen.predictions import Inputs
from reportgen.settings.model import Settings
from reportgen.sources.changes import changed
from reportgen.sources.formats.table import Table, open_table
from reportgen.sources.open_tables import OpenTables, open_beside
from reportgen.sources.tables_to_inputs import inputs_from
from reportgen.tracking.connection import connect
from reportgen.tracking.read.downloads import Store
from reportgen.tracking.read.tables import candidate_table, open_from_mlflow
from reportgen.tracking.uris import is_mlflow_uri

MAX_LOGO_BYTES = 500_000
_LOGO_TYPES = {".png": "image/png", ".jpg": "image/jpeg", ".jpeg": "image/jpeg", ".svg": "image/svg+xml"}
_NO_SOURCE = "data.source: not set. Name a file, runs:/ID or models:/NAME/VERSION."


def load(settings: Settings, data: object | None = None, tracking_uri: str | None = None) -> Inputs:
    """Everything that the settings name. `data` is an in-memory table that stands in for `data.source`."""
    logo = _logo(settings.report.logo)
    if data is None and settings.data.source is None and (settings.data.predict or not settings.model.uri):
        raise ReportgenError(_NO_SOURCE)
    if settings.data.predict and not settings.model.uri:
        raise ReportgenError("data.predict: no model to load. Name it with --model, such as models:/NAME/7.")
    if not _names_mlflow(settings):
        return _read(_local(settings, data), logo)
    with _store(tracking_uri) as store:
        inputs = _read(open_from_mlflow(store, settings, data), logo)
        return replace(
            inputs, findings=(*inputs.findings, *{one.message: one for one in store.findings}.values())
        )


def open_source(settings: Settings, tracking_uri: str | None = None) -> Table:
    """The table at `data.source`."""
    source = settings.data.source
    if source is None:
        raise ReportgenError(_NO_SOURCE)
    if not is_mlflow_uri(source):
        return open_table(source, settings.data)
    with _store(tracking_uri) as store:
        # Into memory, since the download ends with this block.
        logged, table = candidate_table(store, settings, source)
        return replace(
            open_table(table.to_pandas(), settings.data), origin=table.hashed_origin(), roles=logged.data
        )


def _names_mlflow(settings: Settings) -> bool:
    others = [section.source for section in (settings.data, settings.champion, settings.tuning) if section]
    return bool(settings.model.uri) or any(map(is_mlflow_uri, [*others, settings.data.labels_from]))


@contextmanager
def _store(tracking_uri: str | None) -> Iterator[Store]:
    with connect(tracking_uri) as client, TemporaryDirectory(prefix="reportgen-") as scratch:
        yield Store(client, Path(scratch))


def _local(settings: Settings, data: object | None) -> OpenTables:
    champion, tuning, labels = settings.champion, settings.tuning, settings.data.labels_from
    test = open_table(settings.data.source if data is None else data, settings.data)
    if champion and champion.source and not Path(champion.source).exists():
        _refuse_column_as_source(Path(champion.source).name, test)
    return OpenTables(
        settings,
        test,
        champion=open_beside(champion.source, settings) if champion and champion.source else None,
        tuning=open_beside(tuning.source, settings, tuning.sheet) if tuning else None,
        labels=open_beside(labels, settings) if labels else None,
    )


def _refuse_column_as_source(name: str, test: Table) -> None:
    if name in test.names:
        raise ReportgenError(
            f"champion.source: {quoted(name)} is a column, not a file. Name it in champion.score instead."
        )


def _read(tables: OpenTables, logo: str | None) -> Inputs:
    settings = tables.settings
    if settings.model.name is None and settings.data.source:
        settings = changed(settings, "model", name=_file_name(settings.data.source))
    inputs = inputs_from(
        settings, tables.test, champion=tables.champion, tuning=tables.tuning, labels=tables.labels
    )
    return replace(inputs, origins={**inputs.origins, **tables.origins}, logo=logo)


def _file_name(source: str) -> str | None:
    """Without its extensions; for a glob, its folder's."""
    names = [name for name in Path(source).parts[1:] if "*" not in name]
    return re.sub(r"(\.[A-Za-z]\w*)+$", "", names[-1]) or None if names else None


def _logo(location: str | None) -> str | None:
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
