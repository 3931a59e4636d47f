"""Where the versions of each model stand, as `reportgen status` tells it."""

from dataclasses import dataclass, field

from reportgen.approval.status import Status
from reportgen.errors import ReportgenError
from reportgen.tracking.attach.attached import Attached
from reportgen.tracking.attach.model_records import ModelRecords
from reportgen.tracking.errors import UnreachableError, faults_explained
from reportgen.workflows.review.answering import urls_in
from reportgen.workflows.review.service import Service
from reportgen.workflows.status import status_at


@dataclass(frozen=True)
class Standing:
    model: str
    statuses: tuple[Status, ...] = ()
    """Newest first."""
    older: int = 0
    """How many versions are left out."""
    urls: frozenset[str] = frozenset()
    """Where its reports send their approvers."""
    live_alias: str = ""
    problems: dict[str, str] = field(default_factory=dict)
    """By version: why the server has not made or sent its report."""
    problem: str | None = None


def check_models(service: Service) -> None:
    with service.session() as opened:
        for model in service.covered(opened):
            opened.model(model.name)


def standings(service: Service, only: str | None, newest: int | None) -> list[Standing]:
    """Of each model's newest versions, and of those with an alias."""
    found = []
    with service.session() as opened:
        for model in [ModelRecords(opened, only)] if only else service.covered(opened):
            try:
                with faults_explained(opened.client.tracking_uri):
                    found.append(_standing(service, model, newest))
            except UnreachableError:
                raise
            except ReportgenError as error:
                found.append(Standing(model.name, problem=str(error)))
    return found


def _standing(service: Service, model: ModelRecords, newest: int | None) -> Standing:
    versions = model.versions()
    numbers = list(versions)[::-1]
    shown = [number for number in numbers if number in numbers[:newest] or number in model.aliases.values()]
    each_shown = [Attached.listed(model, versions[number]) for number in shown]
    return Standing(
        model.name,
        tuple(map(status_at, each_shown)),
        len(numbers) - len(shown),
        frozenset(url for each in each_shown for url in urls_in(each.history())),
        model.live_alias(model.policy([])),
        {number: why for number in shown if (why := service.problems.get((model.name, number)))},
    )
