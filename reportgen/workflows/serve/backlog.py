"""The job that finds the new versions and the decisions that the server has yet to handle."""

from dataclasses import dataclass, field
from datetime import datetime

from reportgen.approval.record_types import REQUEST_HANDLED
from reportgen.earlier_releases.registry import tags_show_signoff
from reportgen.errors import ReportgenError
from reportgen.tracking.errors import UnreachableError, faults_explained
from reportgen.tracking.records.model_records import ModelRecords
from reportgen.tracking.records.version_records import VersionRecords
from reportgen.workflows.serve.follow_up import follow_up_marker
from reportgen.workflows.serve.service import Service


@dataclass
class Backlog:
    new: list[tuple[str, str]] = field(default_factory=list)
    """The versions that were registered since watching began and have not been handled yet."""
    untold: dict[tuple[str, str], str] = field(default_factory=dict)
    """The versions that still need a follow-up, each with its `follow_up_marker`."""
    faults: list[str] = field(default_factory=list)


def backlog(service: Service, started: datetime | None) -> Backlog:
    """Find the work that was missed while no server listened or because MLflow lost an event.

    New versions are looked for only if `started` is given. A fault in one model does not stop the others.
    """
    found = Backlog()
    with service.session() as opened:
        models = service.covered(opened)
        if started and not service.models:
            started = min([started, *filter(None, (each.watched_since(with_all=True) for each in models))])
        for model in models:
            try:
                with faults_explained(opened.client.tracking_uri):
                    _add_backlog_of(found, model, started, with_all=not service.models)
            except UnreachableError:
                raise
            except ReportgenError as error:
                found.faults.append(f"{model.name}: {error}")
    return found


def _add_backlog_of(found: Backlog, model: ModelRecords, started: datetime | None, *, with_all: bool) -> None:
    since = (model.watched_since() or started) if started else None
    for number, version in model.versions().items():
        records = VersionRecords.from_search(model, version)
        entries = records.entries() if records.is_copy else records.own_entries()
        is_signed_by_earlier_release = not entries and tags_show_signoff(records.tags)
        marker = follow_up_marker(entries, model)
        if is_signed_by_earlier_release or (marker and not records.is_marked_done(marker, entries)):
            found.untold[model.name, number] = marker
        is_new = since is not None and version.creation_timestamp >= since.timestamp() * 1000
        if is_new and not records.is_marked_done(REQUEST_HANDLED, entries):
            found.new.append((model.name, number))
    if started:
        model.mark_watched(started, with_all=with_all)
