"""From settings to Inputs: find each table, wherever it is, and hand it to the assembly."""

from base64 import b64encode
from dataclasses import replace
from pathlib import Path

from reportgen.errors import ReportgenError, listed, quoted
from reportgen.predictions import Inputs
from reportgen.settings.model import DataSettings, Settings
from reportgen.sources.assembly import assemble
from reportgen.sources.tables import Table, open_table

MAX_LOGO_BYTES = 500_000
_LOGO_TYPES = {".png": "image/png", ".jpg": "image/jpeg", ".jpeg": "image/jpeg", ".svg": "image/svg+xml"}


def load(settings: Settings, data: object | None = None, tracking_uri: str | None = None) -> Inputs:
    """Everything that the settings name. `data` is an in-memory table that stands in for `data.source`."""
    logo = _logo(settings.report.logo)
    test = open_source(settings, tracking_uri) if data is None else open_table(data, settings.data)
    if settings.model.name is None and data is None:
        name = Path(test.origin.location).name.partition(".")[0]
        settings = settings.model_copy(update={"model": settings.model.model_copy(update={"name": name})})
    reading = DataSettings(encoding=settings.data.encoding)
    champion, tuning, labels = settings.champion, settings.tuning, settings.data.labels_from
    inputs = assemble(
        settings,
        test,
        champion=open_table(champion.source, reading) if champion and champion.source else None,
        tuning=open_table(tuning.source, reading.model_copy(update={"sheet": tuning.sheet}))
        if tuning
        else None,
        labels=open_table(labels, reading) if labels else None,
    )
    return replace(inputs, logo=logo)


def open_source(settings: Settings, tracking_uri: str | None = None) -> Table:
    """The table at `data.source`."""
    if settings.data.source is None:
        raise ReportgenError("data.source: not set. Name a file, runs:/ID or models:/NAME/VERSION.")
    return open_table(settings.data.source, settings.data)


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
