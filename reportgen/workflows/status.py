"""Tell where versions stand, and write that as the inventory. Nothing in MLflow is changed."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from reportgen.bundle.inventory_folder import check_inventory_folder, save_inventory
from reportgen.errors import ReportgenError
from reportgen.language import Language
from reportgen.report.standing import ModelStanding, Standing
from reportgen.tracking.records.model_records import ModelRecords, every_model
from reportgen.tracking.records.read_standing import (
    Progress,
    model_standing,
    model_standings,
    version_standing,
)
from reportgen.tracking.records.session import session
from reportgen.tracking.records.version_records import open_version
from reportgen.tracking.uris import is_mlflow_uri


@dataclass(frozen=True)
class Request:
    target: str | None = None
    """A version's URI, a model's name, or None for every model."""
    check: bool = False
    """Whether to list only the versions with an alias."""
    lists_versions: bool = True
    """Whether all versions are listed for every model. The inventory needs only a few of them."""
    folder: Path | None = None
    """Where to write the inventory."""
    language: str | None = None


@dataclass(frozen=True)
class Status:
    models: Sequence[ModelStanding]
    versions: Sequence[Standing]
    """The versions that were asked about, by model and oldest first."""
    at: datetime


def read_status(
    request: Request, tracking_uri: str | None = None, progress: Progress | None = None
) -> Status:
    _check(request)
    target, at, newest = request.target, datetime.now(UTC), _newest_needed(request)
    if target is not None and is_mlflow_uri(target):
        with open_version(target, tracking_uri) as records:
            models = [model_standing(records.model, newest)] if request.folder else []
            return Status(models, [version_standing(records)], at)
    with session(tracking_uri) as opened:
        if target is None:
            models = model_standings(every_model(opened), newest, progress=progress)
        else:
            models = [model_standing(ModelRecords(opened, target), newest)]
    versions = [each for model in models for each in reversed(model.versions)]
    return Status(models, [each for each in versions if each.aliases or not request.check], at)


def write_inventory(status: Status, folder: Path, code: str | None) -> list[Path]:
    """Write the inventory as HTML, PDF and CSV, all three or none, and return their paths."""
    from reportgen.rendering.inventory import inventory_html, inventory_pdf
    from reportgen.rendering.inventory_csv import inventory_csv
    from reportgen.rendering.pdf_printer import Printer

    about = (status.models, status.at, Language(code or "en"))
    with Printer() as printer:
        pdf = inventory_pdf(*about, printer)
    return save_inventory(folder, inventory_html(*about).encode(), pdf, inventory_csv(*about))


def _check(request: Request) -> None:
    """Refuse a bad request before the registry is read, which can take a while."""
    if request.target is not None and not request.target.strip():
        raise ReportgenError("The model's name is empty. Give one, or leave it out for every model.")
    if request.folder:
        check_inventory_folder(request.folder)
    if request.language:
        if not request.folder:
            raise ReportgenError(
                "--language is that of the inventory's files. Name their folder with -o DIR."
            )
        Language(request.language)


def _newest_needed(request: Request) -> int | None:
    """Return how many of each model's newest versions to read beside those with an alias. None means all."""
    if not request.check:
        return None if request.target or request.lists_versions else 1
    return 0 if request.target and not request.folder else 1
