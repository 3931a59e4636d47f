"""Find what happened while no server listened. MLflow keeps its events in memory, and loses some."""

from datetime import datetime

from reportgen.tracking.connection import connect
from reportgen.tracking.watch import decided_versions, watched_versions
from reportgen.workflows.review.service import Service


def new_versions(service: Service, started: datetime) -> list[tuple[str, str]]:
    """Those registered since a server first watched their model, each as its model and number."""
    with connect(service.tracking_uri) as client:
        return list(watched_versions(client, service.models, started))


def maybe_untold(service: Service) -> list[tuple[str, str]]:
    """Those whose outcome a server may have stopped short of mailing."""
    with connect(service.tracking_uri) as client:
        return list(decided_versions(client, service.models))
