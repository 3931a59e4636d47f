"""Find and read every table that the settings name, whether it is a file, in memory or in MLflow."""

import re
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from reportgen.errors import ReportgenError, listed, quoted
from reportgen.predictions import Inputs
from reportgen.report.model import OriginRole
from reportgen.settings.model import Settings
from reportgen.sources.formats.table import open_table
from reportgen.sources.report_inputs import OpenTables, inputs_from
from reportgen.sources.roles import Roles
from reportgen.tracking.connection import connect
from reportgen.tracking.predictions.download_tables import TableDownloader, add_from_mlflow, add_test
from reportgen.tracking.predictions.open_datasets import DatasetOpener, local_datasets
from reportgen.tracking.uris import is_mlflow_uri

MAX_LOGO_BYTES = 500_000
_LOGO_TYPES = {".png": "image/png", ".jpg": "image/jpeg", ".jpeg": "image/jpeg", ".svg": "image/svg+xml"}
_NO_SOURCE = "data.source: not set. Name a file, runs:/ID or models:/NAME/VERSION."


def load(settings: Settings, data: object | None = None, tracking_uri: str | None = None) -> Inputs:
    """Read everything that the settings name. `data` is a table in memory to use for `data.source`."""
    with open_tables(settings, data, tracking_uri) as opened:
        return inputs_from(settings, opened)


@contextmanager
def open_tables(
    settings: Settings, data: object | None, tracking_uri: str | None, *, logged_datasets: bool = True
) -> Iterator[OpenTables]:
    """Open every table that the settings name. Downloaded files are deleted when the block ends.

    With `logged_datasets`, the further data sets that the test data's run has logged are opened too.
    """
    logo = read_logo(settings.report.logo)
    if data is None and settings.data.source is None and not settings.model.uri:
        raise ReportgenError(_NO_SOURCE)
    if settings.data.predict and not settings.model.uri:
        raise ReportgenError("data.predict: no model to load. Name it with --model, such as models:/NAME/7.")
    opened = replace(_open_local(settings, data), logo=logo)
    sources = [settings.data.source, *_further_sources(settings).values()]
    sources += [one.source for one in settings.datasets.values()]
    if not (settings.model.uri or any(map(is_mlflow_uri, sources))):
        opened.datasets = local_datasets(settings)
        yield opened
        return
    with _downloader(tracking_uri) as downloader:
        found = add_from_mlflow(downloader, settings, opened)
        opened.datasets = DatasetOpener(downloader, settings, opened, found).open(logged_datasets)
        if found.to_score:
            from reportgen.tracking.predictions.score_with_model import add_scores

            add_scores(downloader.client, found.to_score, downloader.scratch, opened, settings.data.fold)
        yield replace(opened, findings=downloader.findings)
        for table in (*opened.tables.values(), *(one.table for one in opened.datasets.values() if one.table)):
            table.hashed_origin()  # The files must be hashed before the downloads are deleted.


@contextmanager
def open_source(settings: Settings, tracking_uri: str | None = None) -> Iterator[OpenTables]:
    """Open the table at `data.source`. A downloaded file is deleted when the block ends."""
    if settings.data.source is None:
        raise ReportgenError(_NO_SOURCE)
    opened = _open_local(settings, None)
    if not is_mlflow_uri(settings.data.source):
        yield opened
        return
    with _downloader(tracking_uri) as downloader:
        add_test(downloader, settings, settings.data.source, opened)
        yield opened


@contextmanager
def _downloader(tracking_uri: str | None) -> Iterator[TableDownloader]:
    with connect(tracking_uri) as client, TemporaryDirectory(prefix="reportgen-") as scratch:
        yield TableDownloader(client, Path(scratch))


def _further_sources(settings: Settings) -> dict[OriginRole, str | None]:
    return {
        "champion": settings.champion.source if settings.champion else None,
        "tuning": settings.tuning.source if settings.tuning else None,
        "labels": settings.data.labels_from,
    }


def _open_local(settings: Settings, data: object | None) -> OpenTables:
    """Open each table that is not in MLflow."""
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
    """Return a file's name without its extensions, or for a glob pattern the name of its folder."""
    names = [name for name in Path(source).parts[1:] if "*" not in name]
    return re.sub(r"(\.[A-Za-z]\w*)+$", "", names[-1]) or None if names else None


def read_logo(location: str | None) -> str | None:
    """Return the logo file as a `data:` URI."""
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
