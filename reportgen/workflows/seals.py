"""What a trusted certificate's seals cover among a version's editions."""

from contextlib import suppress
from pathlib import Path

from reportgen.approval.attached_report import AttachedReport, Edition
from reportgen.approval.history import History
from reportgen.approval.trust import seal_faults, sealed_decisions
from reportgen.errors import DeliveryError
from reportgen.report.signoff import Decisions, SignOff
from reportgen.tracking.attach.attached import Attached


def decisions_under_seal(
    attached: Attached, history: History, report: AttachedReport, trust: Path
) -> Decisions:
    """The newest editions are tried first, as each covers the sign-offs before it."""
    sealed: set[SignOff] = set()
    for edition in reversed(history.editions):
        if edition.attachment.is_sealed and not sealed.issuperset(edition.attachment.signoffs):
            with suppress(DeliveryError):
                bundle = attached.bundles.read(edition)
                sealed.update(() if seal_faults(bundle, trust) else bundle.signoffs)
    return sealed_decisions(history, report, sealed)


def edition_to_trust(report: AttachedReport) -> Edition:
    """A sealed edition with every sign-off, if any. A later one may have been made without the key."""
    log = tuple(each.signoff for each in report.log)
    whole = [each for each in report.editions_of_its_files if each.attachment.signoffs == log]
    return max(whole or [report.current], key=lambda each: (each.attachment.is_sealed, each.at))
