"""Find what happened while no server listened. MLflow keeps its events in memory, and loses some."""

from dataclasses import dataclass, field
from datetime import datetime

from reportgen.errors import ReportgenError
from reportgen.tracking.attach.attached import Attached
from reportgen.tracking.attach.legacy import ANNOUNCED
from reportgen.tracking.attach.model_records import ModelRecords
from reportgen.tracking.attach.views import SIGNOFF_TAG
from reportgen.tracking.errors import UnreachableError, faults_explained
from reportgen.tracking.watch import all_watched_since, mark_watched, watched_since
from reportgen.workflows.review.follow_up import news_in
from reportgen.workflows.review.service import Service


@dataclass
class Backlog:
    new: list[tuple[str, str]] = field(default_factory=list)
    """Versions that were registered since their model was first watched, and are not yet dealt with."""
    untold: dict[tuple[str, str], str] = field(default_factory=dict)
    """Versions whose views or mails may lag behind their records, each with a hash of those records."""
    faults: list[str] = field(default_factory=list)


def backlog(service: Service, started: datetime | None) -> Backlog:
    """New versions are looked for only if `started` is given. One model's fault stops no other."""
    found = Backlog()
    with service.session() as opened:
        models = service.covered(opened)
        if started and not service.models:
            started = all_watched_since(opened.client, [opened.model(each.name) for each in models], started)
        for model in models:
            try:
                with faults_explained(opened.client.tracking_uri):
                    _add(found, model, started, with_all=not service.models)
            except UnreachableError:
                raise
            except ReportgenError as error:
                found.faults.append(f"{model.name}: {error}")
    return found


def _add(found: Backlog, model: ModelRecords, started: datetime | None, *, with_all: bool) -> None:
    client, registered = model.session.client, model.session.model(model.name)
    since = watched_since(client, registered, started).timestamp() * 1000 if started else None
    for number, version in model.versions().items():
        attached = Attached.listed(model, version)
        entries = attached.entries() if attached.is_copy else attached.own_entries()
        is_signed_by_release = not entries and attached.tags.get(SIGNOFF_TAG, "unsigned") != "unsigned"
        news = news_in(entries, model)
        if is_signed_by_release or (news and not attached.has_note(news, entries)):
            found.untold[model.name, number] = news
        if (
            since is not None
            and version.creation_timestamp >= since
            and not attached.has_note(ANNOUNCED, entries)
        ):
            found.new.append((model.name, number))
    if started:
        mark_watched(client, registered, started, with_all=with_all)
