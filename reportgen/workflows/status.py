"""Where each version stands, from its attached files. Nothing is written."""

from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from reportgen.approval.status import Status, status_of
from reportgen.tracking.attach.attached import Attached, attached_to
from reportgen.tracking.connection import connect
from reportgen.tracking.read.versions import versions_of
from reportgen.tracking.registry import aliases_of
from reportgen.tracking.targets import resolve
from reportgen.tracking.uris import is_mlflow_uri, version_uri


def statuses(target: str, tracking_uri: str | None = None) -> list[Status]:
    """Of the version that a URI names, or of each version of a model, oldest first."""
    if is_mlflow_uri(target):
        with attached_to(target, tracking_uri) as attached:
            return [_status(attached, aliases_of(attached.client, attached.version.name))]
    found = []
    with connect(tracking_uri) as client:
        numbers, holders = versions_of(client, target), aliases_of(client, target)
        for number in numbers:
            with TemporaryDirectory(prefix="reportgen-") as scratch:
                version = resolve(client, version_uri(target, number))
                found.append(_status(Attached(client, version, Path(scratch)), holders))
    return found


def _status(attached: Attached, holders: Mapping[str, str]) -> Status:
    number = str(attached.version.version)
    return status_of(number, attached.history(), [alias for alias in holders if holders[alias] == number])
