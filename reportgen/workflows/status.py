"""Where each version stands, from its attached files. Nothing is written."""

from reportgen.approval.status import Status, status_of
from reportgen.tracking.attach.attached import attached_to
from reportgen.tracking.read.versions import version_numbers
from reportgen.tracking.registry import aliases_of
from reportgen.tracking.uris import is_mlflow_uri, version_uri


def statuses(target: str, tracking_uri: str | None = None) -> list[Status]:
    """Of the version that a URI names, or of each version of a model, oldest first."""
    if is_mlflow_uri(target):
        return [_status(target, tracking_uri)]
    return [
        _status(version_uri(target, each), tracking_uri) for each in version_numbers(target, tracking_uri)
    ]


def _status(uri: str, tracking_uri: str | None) -> Status:
    with attached_to(uri, tracking_uri) as attached:
        name, number = attached.version.name, str(attached.version.version)
        aliases = [alias for alias, holder in aliases_of(attached.client, name).items() if holder == number]
        return status_of(number, attached.history(), aliases)
