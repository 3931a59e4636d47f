"""Promote a version: move an alias to it if its records and files show that it is approved."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from reportgen.approval.attached_report import AttachedReport
from reportgen.approval.record_types import Promotion, champion_alias, login
from reportgen.approval.sign_and_promote_rules import excusable_blockers, newer_failures, promotion_blockers
from reportgen.approval.signer_answer import MAX_NOTE, one_line
from reportgen.approval.version_history import VersionHistory
from reportgen.errors import DeliveryError, NotApprovedError, ReportgenError, quoted
from reportgen.report.signoff import conditions
from reportgen.settings.model import Settings
from reportgen.tracking.records.move_alias import move_alias_in_turn
from reportgen.tracking.records.read_earlier_releases import earlier_displacements
from reportgen.tracking.records.signed_copies import update_pdfs_and_tags
from reportgen.tracking.records.version_records import VersionRecords, open_version
from reportgen.tracking.records.write_tags import SIGNOFF_TAG, write_tags
from reportgen.workflows.verify import decisions_under_seal, seal_faults, upload_to_trust

_ALIAS = re.compile(r"(?!latest$|v\d+$)[\w-]{1,255}", re.IGNORECASE)


@dataclass(frozen=True)
class Request:
    alias: str | None = None
    """The alias to move. None means the model's live alias."""
    settings: Settings | None = None
    """Settings that the report must meet in addition to the policy."""
    trust: Path | None = None
    reason: str | None = None


@dataclass(frozen=True)
class Promoted:
    promotion: Promotion
    conditions: tuple[str, ...]
    remarks: tuple[str, ...]

    @property
    def held_already(self) -> bool:
        return self.promotion.replaced == self.promotion.version


def promote(
    uri: str, request: Request, *, dry_run: bool = False, tracking_uri: str | None = None
) -> Promoted:
    """Move the alias to the version, or raise NotApprovedError with every reason why it may not."""
    if request.alias is not None and not _ALIAS.fullmatch(request.alias):
        raise ReportgenError(
            f"--alias: found {quoted(request.alias)}. Give letters, digits and dashes; MLflow reserves "
            "latest and v7."
        )
    if request.reason is not None:
        request = replace(request, reason=one_line(request.reason, "--reason", MAX_NOTE, "note"))
    with open_version(uri, tracking_uri) as records:
        judge = _PromotionCheck(records, request)
        promotion = judge.checked() if dry_run else move_alias_in_turn(records, judge.alias, judge.checked)
        history = judge.history()
        remarks = [*newer_failures(history), *(() if dry_run else _updated_tags(records))]
    signoffs = history.decisions(history.in_force).signoffs
    return Promoted(promotion, tuple(conditions(signoffs)), tuple(remarks))


class _PromotionCheck:
    """Decides whether a version may take an alias. It is asked several times during one promotion."""

    def __init__(self, records: VersionRecords, request: Request) -> None:
        self._records, self._request = records, request
        self._other_alias = champion_alias(request.settings) if request.settings else None
        self.alias = records.history(request.alias).rules.alias
        self._displaced = tuple(earlier_displacements(records.model, records.version))
        self._faults_in_files: dict[str, list[str]] = {}

    def history(self) -> VersionHistory:
        history = self._records.history(self.alias, self._other_alias)
        return replace(history, promotions=(*self._displaced, *history.promotions))

    def checked(self) -> Promotion:
        """Return the promotion to record if the version may take the alias, and raise if it may not."""
        records, history = self._records, self.history()
        report, reasons = history.in_force, list(self._reasons(history))
        if reasons or report is None:
            raise NotApprovedError(
                "\n  ".join([f"{history.uri} may not take the alias {self.alias}:", *reasons])
            )
        return Promotion(
            model=records.version.name,
            version=records.number,
            alias=self.alias,
            replaced=records.model.aliases.get(self.alias),
            report=report.id,
            by=login(),
            at=datetime.now(UTC),
            reason=self._request.reason,
            required=history.required(report),
        )

    def _reasons(self, history: VersionHistory) -> Iterator[str]:
        report, request = history.in_force, self._request
        decisions = history.decisions(report)
        if request.trust and report:
            decisions = decisions_under_seal(self._records, history, report, request.trust)
        yield from promotion_blockers(history, decisions, request.settings)
        lapsed = list(excusable_blockers(history, decisions))
        if lapsed and not (history.held_before and request.reason):
            yield from lapsed
            if history.held_before:
                yield "It has held the alias before. To go back all the same, say why with --reason."
        if report:
            # Files never change, so they are checked once however often the records are looked at.
            upload = report.latest_upload.record.manifest
            if upload not in self._faults_in_files:
                self._faults_in_files[upload] = [
                    " ".join(each.split()) for each in self._file_faults(history, report)
                ]
            yield from self._faults_in_files[upload]

    def _file_faults(self, history: VersionHistory, report: AttachedReport) -> list[str]:
        """Return what is wrong with the report's files or seal.

        A first promotion needs every stored copy to be undamaged. Going back to an alias needs only one good
        copy.
        """
        records, trust = self._records, self._request.trust
        read = {each.name: each for each in (report.uploads_of_same_files[0], report.latest_upload)}
        uploads = () if history.held_before else read.values()
        if damage := [fault for each in uploads for fault in records.bundles.damage(each)]:
            return damage
        try:
            records.bundles.files_of(report)
            return seal_faults(records.bundles.read(upload_to_trust(report)), trust) if trust else []
        except DeliveryError as error:
            return [str(error)]


def _updated_tags(records: VersionRecords) -> list[str]:
    """Update the tags after a promotion, and return any failure as a remark.

    The version is live and its record is complete, so a stale tag is no reason to fail a pipeline.
    """
    try:
        if update_pdfs_and_tags(records).rules.policy is None:
            _retag_successors(records)
    except ReportgenError as error:
        return [
            f"{error}\nThe promotion is recorded, but MLflow's tags may lag. Running it again mends them."
        ]
    return []


def _retag_successors(records: VersionRecords) -> None:
    """Update the tags of later versions that show as approved.

    Without a policy they inherit the roles that approved this version, so their approval may be incomplete.
    """
    for number, version in records.model.versions().items():
        if int(number) > int(records.number) and version.tags.get(SIGNOFF_TAG) == "approved":
            write_tags(VersionRecords.from_search(records.model, version))
