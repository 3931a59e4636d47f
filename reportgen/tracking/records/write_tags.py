"""Write the tags, run metrics and description that show a version's state in MLflow's own pages.

The state is always worked out from the records, so a tag that lags behind cannot allow a promotion.
"""

from collections.abc import Mapping
from contextlib import suppress
from math import isnan, nan
from time import time
from typing import TYPE_CHECKING

from reportgen.approval.attached_report import AttachedReport
from reportgen.approval.record_types import Promotion
from reportgen.approval.version_history import VersionHistory
from reportgen.bundle.manifest import HTML, PDF, REPORT_JSON, SIGNED_PDF
from reportgen.errors import ReportgenError
from reportgen.language import Language
from reportgen.rendering.version_description import description_lines
from reportgen.tracking.errors import faults_explained
from reportgen.tracking.provenance import OWN_PREFIX
from reportgen.tracking.records.description_block import with_our_lines
from reportgen.tracking.records.model_records import RECORDS_TAG, ModelRecords
from reportgen.tracking.records.read_standing import version_standing
from reportgen.tracking.records.run_files import RunFiles
from reportgen.tracking.records.version_records import VersionRecords
from reportgen.tracking.registry import editing, is_unity_catalog, read_tags, set_version_tag
from reportgen.tracking.uris import parse, versions_where

if TYPE_CHECKING:
    from mlflow import MlflowClient

SIGNOFF_TAG = f"{OWN_PREFIX}signoff"
FOLDER_TAG = f"{OWN_PREFIX}folder"
PROMOTION_TAG = f"{OWN_PREFIX}promotion"
RECHECK_TAG = f"{OWN_PREFIX}recheck"
# Unity Catalog may refuse a longer tag.
_LONGEST_TAG = 255
_POSITIVE_VALUES = ("pass", "approved")
_MOST_ROUNDS = 10
_MOST_LINKS = 5


def write_tags(records: VersionRecords) -> None:
    """Write the version's tags from its records, and repeat if someone added a record meanwhile."""
    for _ in range(_MOST_ROUNDS):
        history, seen = records.history(), set(records.entries())
        if not _write(records, history):
            break
        records.session.refresh_records()
        if set(records.entries()) == seen:
            break


def write_signoff_tag(records: VersionRecords, history: VersionHistory) -> None:
    """Write only the sign-off tag. It is set ahead of the others so that it need not wait for a PDF."""
    if records.is_version and history.of_record and records.tags.get(SIGNOFF_TAG) != history.state:
        set_version_tag(records.client, records.version, SIGNOFF_TAG, history.state)


def _write(records: VersionRecords, history: VersionHistory) -> bool:
    """Write whatever differs on the run and the version, and return whether anything did."""
    record, tags, written = history.of_record, {}, []
    if not (reports := history.every_report):
        return False
    files = records.session.run_of((record or reports[0]).uploads[0].places[0])
    if record:
        place = _shown_place(records, history, record)[0]
        tags = {f"{OWN_PREFIX}id": record.id, FOLDER_TAG: str(parse(place).path), SIGNOFF_TAG: history.state}
        tags[f"{OWN_PREFIX}verdict"] = record.summary.verdict
    # An outdated recheck tag is set to "none", because deleting a tag needs a further permission.
    if history.recheck or RECHECK_TAG in records.tags:
        tags[RECHECK_TAG] = history.recheck or "none"
    # A copied version shares its source's training run, whose tags must go on describing the source.
    if tags and files and files.is_live and not records.is_copy:
        headline = record.summary.headline if record else None
        written.append(_write_run_tags(records.client, files, headline, tags))
    if tags and records.is_version:
        written.append(_write_version_tags(records, history, tags))
    return any(written)


def _write_run_tags(
    client: "MlflowClient", files: RunFiles, headline: Mapping[str, float] | None, tags: Mapping[str, str]
) -> bool:
    """Log the tags and headline metrics that differ on the run, and return whether any did.

    This uses the client and not `start_run`, which would change the run's status and end time.
    """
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


def _write_version_tags(records: VersionRecords, history: VersionHistory, shared: Mapping[str, str]) -> bool:
    """Set the version's tags and description if they differ, and return whether any did.

    Tags can only be set one at a time. A `pass` or `approved` is replaced first and written last, so that an
    interruption never leaves one beside a report that has not earned it.
    """
    client, tags = records.client, dict(shared)
    # A copy inherits these tags, and uses them to find its sources' records after a rename or deletion.
    for each in (records, *records.sources):
        if run_ids := each.model.run_ids:
            tags[RECORDS_TAG + each.key] = " ".join(run_ids)
    if promoted := [each for each in history.promotions if each.version == records.number and each.required]:
        tags[PROMOTION_TAG] = _promotion_tag(promoted[-1])
    lines = _description_lines(records, history)
    # The version is read as late as possible, as its owner may have edited the description meanwhile.
    version = client.get_model_version(records.version.name, records.number)
    there, text = read_tags(client, version.tags), version.description or ""
    changed = [key for key, tag in tags.items() if there.get(key) != tag]
    for key in sorted(
        changed, key=lambda key: (there.get(key) not in _POSITIVE_VALUES, tags[key] in _POSITIVE_VALUES)
    ):
        set_version_tag(client, version, key, tags[key])
    new = with_our_lines(text, {place for each in history.uploads for place in each.places}, lines)
    if new != text:
        with editing(client, version.name):
            client.update_model_version(version.name, records.number, new)
    return bool(changed) or new != text


def _shown_place(records: VersionRecords, history: VersionHistory, report: AttachedReport) -> tuple[str, str]:
    """Return the folder and the file name to link to. An outdated signed PDF is never linked."""
    fresh = report.up_to_date_upload(history.decisions(report))
    upload = fresh or report.latest_upload
    names = (*([SIGNED_PDF] if fresh else []), HTML, PDF, REPORT_JSON)
    live = (place for place in upload.places if (files := records.session.run_of(place)) and files.is_live)
    return next(live, upload.places[0]), next(name for name in names if name in upload.manifest.files)


def _description_lines(records: VersionRecords, history: VersionHistory) -> list[str]:
    """Return the lines that say where the version stands, in the language of its report if we ship that."""
    if (report := history.in_force) is None:
        return []
    links = []
    for each in history.reports_by_weight[:_MOST_LINKS]:
        place, document = _shown_place(records, history, each)
        files = records.session.run_of(place)
        links.append(records.session.link(files, f"{parse(place).path}/{document}") if files else None)
    language = Language()
    with suppress(ReportgenError):
        language = Language(report.summary.settings.report.language)
    return description_lines(version_standing(records, verify_files=False), links, language)


def _promotion_tag(promotion: Promotion) -> str:
    text = promotion.model_dump_json(include={"alias", "replaced", "report", "by", "at"})
    short = promotion.model_dump_json(include={"replaced", "report", "at"})
    return text if len(text) <= _LONGEST_TAG else short


def _same(shown: float | None, value: float) -> bool:
    return shown is not None and (shown == value or (isnan(shown) and isnan(value)))


def write_tags_of_copies(source: VersionRecords) -> None:
    """Update the tags of the versions that were copied from this one, since its decisions count for them.

    Failures, such as a missing permission, are ignored. `promote` does not go by tags, and `sync` or `serve`
    writes them later.
    """
    if not (source.is_version and source.version.run_id) or is_unity_catalog(source.client):
        return
    address = source.client.tracking_uri
    with suppress(ReportgenError), faults_explained(address):
        for version in versions_where(source.client, "run_id", source.version.run_id):
            other = VersionRecords.from_search(ModelRecords(source.session, version.name), version)
            with suppress(ReportgenError), faults_explained(address):
                if other.is_copy and source.copy_chain[0] in other.copy_chain[1:]:
                    write_tags(other)
