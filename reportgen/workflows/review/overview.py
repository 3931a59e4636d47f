"""Where the versions of each model stand, as `reportgen status` tells it."""

from dataclasses import dataclass

from reportgen.approval.status import Status, status_of
from reportgen.errors import ReportgenError
from reportgen.tracking.attach.attached import attached_to
from reportgen.tracking.connection import connect
from reportgen.tracking.errors import UnreachableError
from reportgen.tracking.read.versions import versions_of
from reportgen.tracking.registry import aliases_of
from reportgen.tracking.targets import model_names, registered_model
from reportgen.tracking.uris import version_uri
from reportgen.workflows.review.service import Service


@dataclass(frozen=True)
class Standing:
    model: str
    statuses: tuple[Status, ...] = ()
    """Newest first."""
    older: int = 0
    """How many versions are left out."""
    urls: frozenset[str] = frozenset()
    """Where its reports send their approvers."""
    problem: str | None = None


def models_of(service: Service) -> list[str]:
    with connect(service.tracking_uri) as client:
        return sorted([registered_model(client, name).name for name in service.models] or model_names(client))


def standing_of(service: Service, model: str, newest: int | None) -> Standing:
    """Each version's files are fetched and verified, so only the newest are read, and those with an alias."""
    try:
        return _standing(service, model, newest)
    except UnreachableError:
        raise
    except ReportgenError as error:
        return Standing(model, problem=str(error))


def _standing(service: Service, model: str, newest: int | None) -> Standing:
    with connect(service.tracking_uri) as client:
        numbers, aliases = list(versions_of(client, model))[::-1], aliases_of(client, model)
    shown = [number for number in numbers if number in numbers[:newest] or number in aliases.values()]
    statuses, urls = [], set()
    for number in shown:
        with attached_to(version_uri(model, number), service.tracking_uri) as attached:
            history = attached.history()
        statuses.append(status_of(number, history, [alias for alias in aliases if aliases[alias] == number]))
        urls |= {each.report.settings.approval.url for each in history.reports}
    return Standing(model, tuple(statuses), len(numbers) - len(shown), frozenset(filter(None, urls)))
