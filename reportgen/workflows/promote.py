"""Move an alias to a version, if its records and attached files show that it is approved."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from reportgen.approval.answer import MAX_NOTE, one_line
from reportgen.approval.attached_report import AttachedReport
from reportgen.approval.history import History
from reportgen.approval.policy import champion_alias
from reportgen.approval.promotion import lapses, newer_failures, objections
from reportgen.approval.records import Promotion
from reportgen.approval.trust import seal_faults
from reportgen.errors import DeliveryError, NotApprovedError, ReportgenError, quoted
from reportgen.report.signoff import conditions
from reportgen.settings.model import Settings
from reportgen.tracking.attach.aliases import carry_out
from reportgen.tracking.attach.attached import Attached, attached_to
from reportgen.tracking.attach.editions import mend
from reportgen.tracking.attach.legacy import displacing
from reportgen.tracking.attach.views import SIGNOFF_TAG, show
from reportgen.tracking.registry import is_unity_catalog
from reportgen.workflows.login import login
from reportgen.workflows.seals import decisions_under_seal, edition_to_trust

_ALIAS = re.compile(r"(?!latest$|v\d+$)[\w-]{1,255}", re.IGNORECASE)


@dataclass(frozen=True)
class Request:
    alias: str | None = None
    """Unset: the live one."""
    settings: Settings | None = None
    """Checked beside the policy."""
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
    """Raises NotApprovedError, with every reason."""
    if request.alias is not None and not _ALIAS.fullmatch(request.alias):
        raise ReportgenError(
            f"--alias: found {quoted(request.alias)}. Give letters, digits and dashes; MLflow reserves "
            "latest and v7."
        )
    if request.reason is not None:
        request = replace(request, reason=one_line(request.reason, "--reason", MAX_NOTE, "note"))
    with attached_to(uri, tracking_uri) as attached:
        judge = _Judge(attached, request)
        promotion = judge.checked() if dry_run else carry_out(attached, judge.alias, judge.checked)
        history = judge.history()
        remarks = [*newer_failures(history), *(() if dry_run else _mended(attached))]
    return Promoted(
        promotion, tuple(conditions(history.decisions(history.in_force).signoffs)), tuple(remarks)
    )


class _Judge:
    def __init__(self, attached: Attached, request: Request) -> None:
        self._attached, self._request = attached, request
        self._other_alias = champion_alias(request.settings) if request.settings else None
        self.alias = attached.history(request.alias).terms.alias
        # Release 1.1 recorded a promotion only with the version that took the alias.
        others = () if is_unity_catalog(attached.client) else attached.model.versions().values()
        found = (displacing(each, attached.version) for each in others)
        self._displaced = tuple(filter(None, found))
        self._faults_in_files: dict[str, list[str]] = {}

    def history(self) -> History:
        history = self._attached.history(self.alias, self._other_alias)
        return replace(history, promotions=(*self._displaced, *history.promotions))

    def checked(self) -> Promotion:
        attached, history = self._attached, self.history()
        report, reasons = history.in_force, list(self._reasons(history))
        if reasons or report is None:
            raise NotApprovedError(
                "\n  ".join([f"{history.uri} may not take the alias {self.alias}:", *reasons])
            )
        return Promotion(
            model=attached.version.name,
            version=attached.number,
            alias=self.alias,
            replaced=attached.model.aliases.get(self.alias),
            report=report.id,
            by=login(),
            at=datetime.now(UTC),
            reason=self._request.reason,
            required=history.required(report),
        )

    def _reasons(self, history: History) -> Iterator[str]:
        report, request = history.in_force, self._request
        decisions = history.decisions(report)
        if request.trust and report:
            decisions = decisions_under_seal(self._attached, history, report, request.trust)
        yield from objections(history, decisions, request.settings)
        if (lapsed := list(lapses(history, decisions))) and not (history.held_before and request.reason):
            yield from lapsed
            if history.held_before:
                yield "It has held the alias before. To go back all the same, say why with --reason."
        if report:
            # Files never change, so they are checked once however often the records are looked at.
            edition = report.current.attachment.manifest
            if edition not in self._faults_in_files:
                self._faults_in_files[edition] = [
                    " ".join(each.split()) for each in self._file_faults(history, report)
                ]
            yield from self._faults_in_files[edition]

    def _file_faults(self, history: History, report: AttachedReport) -> list[str]:
        """A first promotion needs every copy that people can open to be whole. Going back needs only one."""
        attached, trust = self._attached, self._request.trust
        read = {each.name: each for each in (report.editions_of_its_files[0], report.current)}
        editions = () if history.held_before else read.values()
        if damage := [fault for each in editions for fault in attached.bundles.damage(each)]:
            return damage
        try:
            attached.bundles.files_of(report)
            return seal_faults(attached.bundles.read(edition_to_trust(report)), trust) if trust else []
        except DeliveryError as error:
            return [str(error)]


def _mended(attached: Attached) -> list[str]:
    """The version is live and its record is whole, so a view that fails is no reason to stop a pipeline."""
    try:
        if mend(attached).terms.policy is None:
            _show_successors(attached)
    except ReportgenError as error:
        return [
            f"{error}\nThe promotion is recorded, but MLflow's tags may lag. Running it again mends them."
        ]
    return []


def _show_successors(attached: Attached) -> None:
    """With no policy they now need the roles that approved this version, so may no longer be approved."""
    for number, version in attached.model.versions().items():
        if int(number) > int(attached.number) and version.tags.get(SIGNOFF_TAG) == "approved":
            show(Attached.listed(attached.model, version))
