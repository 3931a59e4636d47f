"""The Python API. Each function loads its own libraries, so that none pays for another's."""

import os
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from reportgen.report.model import Report


def evaluate(
    data: object,
    settings: str | Path | Mapping[str, Any] | None = None,
    *,
    tracking_uri: str | None = None,
    **overrides: object,
) -> Report:
    """Judge a classifier's predictions. Nothing is written; the result shows itself in a notebook.

    Args:
        data: A pandas, polars, Arrow or Spark table; a file, folder, glob or MLflow URI; or None for the
            settings' `data.source`.
        settings: A YAML file, or a mapping with the same keys.
        tracking_uri: The MLflow server. Unset: `MLFLOW_TRACKING_URI`.
        overrides: These win over `settings`; one that is None is ignored. Give any key of the `data`
            section (`label`, `score`, `positive`, `weight`, ...), `thresholds`, `slices` (column names are
            added to those set), `champion` or `tuning` (a source), `model` (a URI), `language`, or a whole
            section such as `gates={...}`.

    Raises:
        ReportgenError: The settings or the data are bad. A failed gate is no error: read `verdict`.

    >>> import pandas as pd
    >>> table = pd.DataFrame({"y": [1, 1, 0, 0], "p": [0.9, 0.4, 0.6, 0.1]})
    >>> report = evaluate(table, label="y", score="p", thresholds=[0.5])
    >>> report.verdict, report.candidate.at["0.5"]["recall"].value
    ('not_assessed', 0.5)
    """
    from reportgen.rendering.notebook import NotebookReport
    from reportgen.settings.load import load_settings
    from reportgen.workflows import run

    given: dict[str, object] = {name: value for name, value in overrides.items() if value is not None}
    is_location = isinstance(data, str | os.PathLike)
    if data is not None:
        given["data.source"] = data if is_location else None
    table = None if is_location else data
    return NotebookReport.of(run.evaluate(load_settings(settings, given), table, tracking_uri))


def render(
    report: Report | str | Path,
    output: str | Path | None = None,
    *,
    formats: str | Collection[str] = "html,pdf",
    language: str | None = None,
    templates: str | Path | None = None,
) -> Path:
    """Write the bundle and return its folder. Other files there are left alone.

    Args:
        report: A result of `evaluate`, a stored `report.json`, or the folder that holds one.
        output: The folder to write. Unset: `report` for a result, else the stored file's own.
        formats: Any of `html` and `pdf`; `json` leaves both out.
        language: Unset: the settings' `report.language`.
        templates: A folder whose templates replace the shipped ones. Unset: `report.templates`.

    Raises:
        ReportgenError: The folder holds a signed bundle or cannot be written, or Pango or a font is
            missing. In the last case the rest of the bundle is written.
    """
    from reportgen.bundle.documents import parse_formats
    from reportgen.bundle.folder import write_bundle
    from reportgen.bundle.rebuild import rebuild_bundle

    kinds = parse_formats(formats)
    folder = Path(output) if output else None
    own = Path(templates) if templates else None
    if isinstance(report, Report):
        return write_bundle(report, folder or Path("report"), kinds, language=language, templates=own).folder
    return rebuild_bundle(Path(report), folder, kinds, language, own).folder


def attach(folder: str | Path, uri: str | None = None, *, tracking_uri: str | None = None) -> str:
    """Upload a bundle to its MLflow run and model version, and return where it now is.

    Attaching again changes nothing, except that it carries new sign-offs.

    Args:
        folder: The bundle.
        uri: `runs:/ID` or `models:/NAME/VERSION`. Unset: the model or run that the report is about.
        tracking_uri: The MLflow server. Unset: `MLFLOW_TRACKING_URI`.

    Raises:
        ReportgenError: The bundle fails verification, or the upload fails. The local bundle stays whole.
    """
    from reportgen.bundle.folder import open_bundle
    from reportgen.tracking.attach.attachment import attach_bundle

    return attach_bundle(open_bundle(Path(folder)), uri, tracking_uri)


def send(
    folder: str | Path,
    *,
    to: str | Sequence[str] = (),
    sender: str | None = None,
    again: bool = False,
    dry_run: bool = False,
) -> list[str] | Path:
    """Mail a bundle's PDF, the signed copy if there is one, and return the addresses that were sent it.

    The server comes from `REPORTGEN_SMTP_HOST`, `_PORT`, `_SECURITY`, `_USER` and `_PASSWORD`.

    Args:
        folder: The bundle.
        to: The recipients, in place of the settings' `email.to` and `email.cc`.
        sender: Unset: the settings' `email.from`.
        again: Also send to those whom a receipt shows to have this report.
        dry_run: Contact no server; write an `.eml` draft into the folder and return its path.

    Raises:
        ReportgenError: The bundle fails verification, or the server fails or refuses a recipient. Those
            who were served have a receipt, so calling again is safe.
    """
    from reportgen.mail.send import send_bundle, write_draft

    recipients = [to] if isinstance(to, str) else to
    if dry_run:
        return write_draft(Path(folder), recipients, sender)
    return send_bundle(Path(folder), recipients, sender, again=again).served
