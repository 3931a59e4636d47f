"""Promote a version: move an alias to it if its records and files show that it is approved."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from reportgen.approval.record_types import Promotion, champion_alias, login
from reportgen.approval.sign_and_promote_rules import newer_failures, promotion_blockers
from reportgen.approval.signer_answer import MAX_NOTE, one_line
from reportgen.approval.version_history import VersionHistory
from reportgen.errors import DeliveryError, NotApprovedError, ReportgenError, quoted
from reportgen.report.signoff import conditions
from reportgen.report.standing import EXCUSABLE
from reportgen.settings.model import Settings
from reportgen.tracking.errors import faults_explained
from reportgen.tracking.records.model_records import version_key
from reportgen.tracking.records.move_alias import move_alias_in_turn
from reportgen.tracking.records.read_standing import file_blockers, history_for_promotion
from reportgen.tracking.records.run_files import promotion_label
from reportgen.tracking.records.signed_copies import update_pdfs_and_tags
from reportgen.tracking.records.version_records import VersionRecords, open_version
from reportgen.tracking.records.write_tags import SIGNOFF_TAG, write_tags
from reportgen.tracking.registry import is_unity_catalog
from reportgen.workflows.trusted_seals import bundle_sealed_by, decisions_under_seal, upload_to_trust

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
        check = _PromotionCheck(records, request)
        promotion = (
            check.promotion() if dry_run else move_alias_in_turn(records, check.alias, check.promotion)
        )
        history = check.history()
        remarks = [*newer_failures(history), *(() if dry_run else _updated_tags(records, promotion))]
    signoffs = history.decisions(history.in_force).signoffs
    return Promoted(promotion, tuple(conditions(signoffs)), tuple(remarks))


class _PromotionCheck:
    """Decides whether a version may take an alias. It is asked several times during one promotion."""

    def __init__(self, records: VersionRecords, request: Request) -> None:
        self._records, self._request = records, request
        self._other_alias = champion_alias(request.settings) if request.settings else None
        self.alias = records.history(request.alias).rules.alias

    def history(self) -> VersionHistory:
        return history_for_promotion(self._records, self.alias, self._other_alias)

    def promotion(self) -> Promotion:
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
        blockers = list(promotion_blockers(history, decisions, request.settings))
        is_excused = history.held_before and request.reason
        yield from (each.message for each in blockers if not (is_excused and each.kind in EXCUSABLE))
        if history.held_before and not is_excused and any(each.kind in EXCUSABLE for each in blockers):
            yield "It has held the alias before. To go back all the same, say why with --reason."
        damage = file_blockers(self._records, history)
        yield from (each.message for each in damage)
        if request.trust and report and not damage:
            try:
                bundle_sealed_by(self._records.bundles.read(upload_to_trust(report)), request.trust)
            except DeliveryError as error:
                yield " ".join(str(error).split())


def _updated_tags(records: VersionRecords, promotion: Promotion) -> list[str]:
    """Update the tags and descriptions after a promotion, and return any failure as a remark.

    The version is live and its record is complete, so a stale tag is no reason to fail a pipeline.
    """
    try:
        with faults_explained(records.client.tracking_uri):
            update_pdfs_and_tags(records)
            for other in _others_affected(records, promotion):
                write_tags(other)
    except ReportgenError as error:
        return [
            f"{error}\nThe promotion is recorded, but MLflow's tags may lag. Running it again mends them."
        ]
    return []


def _others_affected(records: VersionRecords, promotion: Promotion) -> Iterator[VersionRecords]:
    """Yield the version that was replaced, and those that were on their way to the alias.

    Those may now lack a comparison with this version, or a role that they inherit from it.
    """
    model, replaced = records.model, {each.replaced for each in (promotion, *records.promotions()[-1:])}
    once_held = promotion_label("done", promotion.alias)
    for number, version in model.versions_found_once.items():
        labels = {each.label for each in model.entries(version_key(version))}
        # On Unity Catalog each version costs a request, so those without records are not opened.
        if number == records.number or (is_unity_catalog(records.client) and not labels):
            continue
        other = VersionRecords.from_search(model, version)
        state = other.tags.get(SIGNOFF_TAG)
        is_on_its_way = state == "approved" or (state == "pending" and int(number) > int(records.number))
        if number in replaced or (is_on_its_way and once_held not in labels):
            yield other
