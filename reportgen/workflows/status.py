"""Where each version stands, from its records. Nothing is written."""

from reportgen.approval.status import Status, status_of
from reportgen.errors import DeliveryError
from reportgen.tracking.attach.attached import Attached, attached_to
from reportgen.tracking.attach.model_records import ModelRecords
from reportgen.tracking.attach.session import session
from reportgen.tracking.uris import is_mlflow_uri


def statuses(target: str, tracking_uri: str | None = None, *, only_with_alias: bool = False) -> list[Status]:
    """Of the version that a URI names, or of each version of a model, oldest first."""
    if is_mlflow_uri(target):
        with attached_to(target, tracking_uri) as attached:
            return [status_at(attached)]
    with session(tracking_uri) as opened:
        model = ModelRecords(opened, target)
        if only_with_alias:
            numbers = sorted(set(model.aliases.values()), key=int)
            return [status_at(Attached(opened, (model, model.version(each)))) for each in numbers]
        return [status_at(Attached.listed(model, each)) for each in model.versions().values()]


def status_at(attached: Attached) -> Status:
    """A version that holds an alias is judged for that alias, and its files are verified too."""
    aliases = [alias for alias, number in attached.model.aliases.items() if number == attached.number]
    history = attached.history()
    if aliases and history.terms.live_alias not in aliases:
        history = attached.history(min(aliases))
    status = status_of(attached.number, history, aliases)
    try:
        if aliases and history.in_force:
            attached.bundles.files_of(history.in_force)
    except DeliveryError as error:
        return status.model_copy(update={"alarms": [*status.alarms, " ".join(str(error).split())]})
    return status
