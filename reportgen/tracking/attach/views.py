"""What MLflow's own pages show of a version: tags, its run's metrics, and links in its description."""

from collections.abc import Mapping
from math import isnan, nan
from time import time
from typing import TYPE_CHECKING

from reportgen.approval.attached_report import AttachedReport
from reportgen.approval.history import History
from reportgen.approval.records import Promotion
from reportgen.bundle.manifest import HTML, PDF, REPORT_JSON, SIGNED_PDF
from reportgen.tracking.attach.attached import Attached
from reportgen.tracking.attach.description import MOST_LINKS, link_line, relinked
from reportgen.tracking.attach.files import RunFiles, folder_of
from reportgen.tracking.attach.legacy import FOLDER_TAG, PROMOTION_TAG
from reportgen.tracking.attach.model_records import RECORDS_TAG
from reportgen.tracking.provenance import OWN_PREFIX
from reportgen.tracking.registry import dotted, editing, set_version_tag
from reportgen.tracking.uris import parse

if TYPE_CHECKING:
    from mlflow import MlflowClient

SIGNOFF_TAG = f"{OWN_PREFIX}signoff"
RECHECK_TAG = f"{OWN_PREFIX}recheck"
# Unity Catalog may hold no more.
_LONGEST_TAG = 255
_CLEARING = ("pass", "approved")
_MOST_ROUNDS = 10


def show(attached: Attached) -> History:
    """Make the views describe the records. Someone may add one meanwhile, so look again after writing."""
    for _ in range(_MOST_ROUNDS):
        history, seen = attached.history(), set(attached.entries())
        if not _write(attached, history):
            break
        attached.session.refresh_records()
        if set(attached.entries()) == seen:
            break
    return history


def show_state(attached: Attached, history: History) -> None:
    """The one tag that must not wait for a PDF, nor for any other view."""
    if attached.is_version and history.of_record and attached.tags.get(SIGNOFF_TAG) != history.state:
        set_version_tag(attached.client, attached.version, SIGNOFF_TAG, history.state)


def _write(attached: Attached, history: History) -> bool:
    """Whether anything had to be written."""
    record, tags, written = history.of_record, {}, []
    if not (reports := history.every_report):
        return False
    files = attached.session.run_of((record or reports[0]).editions[0].places[0])
    if record:
        place = _shown_place(attached, history, record)[0]
        tags = {f"{OWN_PREFIX}id": record.id, FOLDER_TAG: str(parse(place).path), SIGNOFF_TAG: history.state}
        tags[f"{OWN_PREFIX}verdict"] = record.outline.verdict
    # The tag stays when a newer report is signed, as deleting one takes a further permission.
    if history.recheck or RECHECK_TAG in attached.tags:
        tags[RECHECK_TAG] = history.recheck or "none"
    # A copy shares its training run with its source, which the run goes on describing.
    if tags and files and files.is_live and not attached.is_copy:
        written.append(mark_run(attached.client, files, record.outline.headline if record else None, tags))
    if tags and attached.is_version:
        written.append(mark_version(attached, history, tags))
    return any(written)


def mark_run(
    client: "MlflowClient", files: RunFiles, headline: Mapping[str, float] | None, tags: Mapping[str, str]
) -> bool:
    """One request through the client, which unlike `start_run` leaves the run's status and end time alone."""
    from mlflow.entities import Metric, RunTag

    there = client.get_run(files.id).data
    shown = {key: value for key, value in there.metrics.items() if key.startswith(OWN_PREFIX)}
    # A metric cannot be deleted, so one that only an earlier report had becomes NaN.
    wanted = dict.fromkeys(shown, nan) | {OWN_PREFIX + key: value for key, value in (headline or {}).items()}
    changed = {
        key: value
        for key, value in wanted.items()
        if headline is not None and not _same(shown.get(key), value)
    }
    history = [entry for key in changed.keys() & shown for entry in client.get_metric_history(files.id, key)]
    step = max((entry.step + 1 for entry in history), default=0)
    metrics = [Metric(key, value, int(time() * 1000), step) for key, value in changed.items()]
    new_tags = [RunTag(key, tag) for key, tag in tags.items() if there.tags.get(key) != tag]
    if metrics or new_tags:
        client.log_batch(files.id, metrics=metrics, tags=new_tags, synchronous=True)
    return bool(metrics or new_tags)


def mark_version(attached: Attached, history: History, shared: Mapping[str, str]) -> bool:
    """Tags are set one by one, and never deleted, which takes a further permission.

    A `pass` or `approved` is the first to go and the last to come, so that an interruption leaves neither
    beside a report that has not earned it.
    """
    client, record, tags = attached.client, history.of_record, dict(shared)
    # With these, a copy finds its sources' records even after their names have gone.
    for each in (attached, *attached.sources):
        if run_ids := each.model.run_ids:
            tags[RECORDS_TAG + each.key] = " ".join(run_ids)
    if promoted := [each for each in history.promotions if each.version == attached.number and each.required]:
        tags[PROMOTION_TAG] = _promotion_tag(promoted[-1])
    reports = [record, *(each for each in reversed(history.reports) if each is not record)] if record else []
    lines = _link_lines(attached, history, reports)
    # Read last: the owner may have edited the description during an upload.
    version = client.get_model_version(attached.version.name, attached.number)
    there, text = dotted(client, version.tags), version.description or ""
    changed = [key for key, tag in tags.items() if there.get(key) != tag]
    for key in sorted(changed, key=lambda key: (there.get(key) not in _CLEARING, tags[key] in _CLEARING)):
        set_version_tag(client, version, key, tags[key])
    new = relinked(text, {place for each in history.editions for place in each.places}, lines)
    if new != text:
        with editing(client, version.name):
            client.update_model_version(version.name, attached.number, new)
    return bool(changed) or new != text


def _shown_place(attached: Attached, history: History, report: AttachedReport) -> tuple[str, str]:
    """The place and the document to link to. A signed copy that lags behind the decisions is never one."""
    fresh = report.showing(history.decisions(report))
    edition = fresh or report.current
    names = (*([SIGNED_PDF] if fresh else []), HTML, PDF, REPORT_JSON)
    live = (place for place in edition.places if (files := attached.session.run_of(place)) and files.is_live)
    return next(live, edition.places[0]), next(name for name in names if name in edition.manifest.files)


def _link_lines(attached: Attached, history: History, reports: list[AttachedReport]) -> list[str]:
    lines = []
    for report in reports[:MOST_LINKS]:
        place, document = _shown_place(attached, history, report)
        if files := attached.session.run_of(place):
            link = attached.session.link(files, f"{parse(place).path}/{document}")
            lines.append(link_line(report.outline, folder_of(place), link))
    return lines


def _promotion_tag(promotion: Promotion) -> str:
    text = promotion.model_dump_json(include={"alias", "replaced", "report", "by", "at"})
    return (
        text if len(text) <= _LONGEST_TAG else promotion.model_dump_json(include={"replaced", "report", "at"})
    )


def _same(shown: float | None, value: float) -> bool:
    return shown is not None and (shown == value or (isnan(shown) and isnan(value)))
