"""One report on a version, with its uploaded bundles, the requests to approve it and the decisions on it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

from reportgen.approval.record_types import (
    ApprovalRecords,
    DecisionRecord,
    ReportSummary,
    RequestRecord,
    UploadRecord,
    fingerprint,
)
from reportgen.bundle.manifest import PDF, Manifest
from reportgen.report.signoff import Decisions, Required, SignOff


@dataclass(frozen=True)
class Upload:
    """One attached bundle. A report is uploaded again for each new sign-off, language or set of templates."""

    record: UploadRecord
    at: datetime
    places: tuple[str, ...]
    """The `runs:/` URIs of the folders that hold this bundle. The one on the training run comes first."""

    @cached_property
    def manifest(self) -> Manifest:
        return Manifest.model_validate_json(self.record.manifest)

    @property
    def summary(self) -> ReportSummary:
        return self.record.outline

    @property
    def name(self) -> str:
        return self.places[0].rpartition("/")[2]


@dataclass(frozen=True, eq=False)
class AttachedReport:
    """All the records about one report. Uploads, decisions and requests are each listed oldest first."""

    uploads: tuple[Upload, ...]
    decision_records: tuple[DecisionRecord, ...]
    requests: tuple[RequestRecord, ...]
    chosen_files: str | None = None
    """A hash that overrides `files`, so an approver sees the files they were sent and not later ones."""

    @property
    def id(self) -> str:
        return self.summary.id

    @property
    def summary(self) -> ReportSummary:
        return self.latest_upload.summary

    @property
    def summaries(self) -> list[ReportSummary]:
        """The summary of each upload. Uploads may name their champion and columns in different ways."""
        return [each.summary for each in self.uploads]

    @property
    def since(self) -> datetime:
        """The time when the report was first attached."""
        return self.uploads[0].at

    @cached_property
    def signoffs(self) -> tuple[SignOff, ...]:
        """The sign-offs that count: every rejection, and each approval that filled its role when recorded.

        For example, a typed name does not count in a role that has to approve through a personal link.
        """
        return tuple(
            each.signoff
            for each in self.decision_records
            if each.signoff.decision == "reject" or each.required.is_filled_by(each.signoff)
        )

    @property
    def is_with_approvers(self) -> bool:
        """True if someone was sent a personal link to this report."""
        return any(each.invited for each in self.requests)

    @property
    def is_under_review(self) -> bool:
        return bool(self.signoffs) or self.is_with_approvers

    @property
    def is_trial(self) -> bool:
        """True if the report sets no criteria and names no signers, and was never sent or decided on."""
        settings = self.summary.settings
        return not (settings.gates or Required.by(settings).roles or self.requests or self.decision_records)

    @cached_property
    def files(self) -> str:
        """The hash that identifies the report's files, when its uploads differ in language or templates.

        The files with the most sign-offs win. In a tie, the newest that include a PDF win.
        """

        def rank(upload: Upload) -> tuple[int, bool, datetime]:
            signoffs = self._decided_on(upload.manifest.files_sha256)
            return len(signoffs), PDF in upload.manifest.files, upload.at

        return self.chosen_files or max(self.uploads, key=rank).manifest.files_sha256

    @cached_property
    def latest_upload(self) -> Upload:
        """The upload of those files with the most sign-offs. Its signed PDF may still lack a decision."""
        return max(self.uploads_of_same_files, key=lambda each: (len(each.record.signoffs), each.at))

    @property
    def log(self) -> tuple[DecisionRecord, ...]:
        """The decisions that were given on the files that `files` identifies."""
        return self._decided_on(self.files)

    def up_to_date_upload(self, decisions: Decisions) -> Upload | None:
        """Return the upload that shows exactly these decisions, if there is one. Prefer a sealed upload."""
        log, shows = tuple(each.signoff for each in self.log), fingerprint(decisions)
        needs_signed_copy = bool(log) and PDF in self.latest_upload.manifest.files
        found = [
            each
            for each in self.uploads_of_same_files
            if each.record.signoffs == log and (each.record.shows == shows or not needs_signed_copy)
        ]
        return max(found, key=lambda each: (each.record.is_sealed, each.at), default=None)

    def as_sent(self, files: str) -> "AttachedReport | None":
        """Return this report as seen by someone who was sent these files, or None if it has no such files."""
        has_them = any(each.manifest.files_sha256 == files for each in self.uploads)
        return replace(self, chosen_files=files) if has_them else None

    @property
    def uploads_of_same_files(self) -> list[Upload]:
        return [each for each in self.uploads if each.manifest.files_sha256 == self.files]

    def _decided_on(self, files: str) -> tuple[DecisionRecord, ...]:
        return tuple(each for each in self.decision_records if each.files == files)


def reports_from(records: ApprovalRecords) -> list[AttachedReport]:
    """Group a version's records by report, in the order in which the reports were first attached."""
    uploads: dict[tuple[str, str], dict[tuple[str, str | None], Upload]] = {}
    for at, record in records.uploads:
        of_report = uploads.setdefault((record.outline.id, record.outline.verdict), {})
        key = (record.manifest, record.shows)
        first = of_report.get(key, Upload(record, at, ()))
        of_report[key] = replace(first, places=tuple(dict.fromkeys([*first.places, *record.places])))
    return [
        AttachedReport(
            tuple(of_report.values()),
            in_order(each for _at, each in records.decisions if (each.report, each.verdict) == key),
            tuple(each for _at, each in records.requests if (each.report, each.verdict) == key),
        )
        for key, of_report in uploads.items()
    ]


def in_order(records: Iterable[DecisionRecord]) -> tuple[DecisionRecord, ...]:
    """Sort decisions by time and drop duplicates. Of two at the same time, the rejection comes last."""
    distinct = {(each.signoff, each.order): each for each in reversed(list(records))}
    return tuple(sorted(distinct.values(), key=lambda each: (each.order, each.signoff.decision == "reject")))
