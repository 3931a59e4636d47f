"""What a trusted seal vouches for: the files inside the sealed PDF, and nothing beside it."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from reportgen.approval.attached_report import AttachedReport
from reportgen.approval.history import History
from reportgen.approval.seal import check_seal
from reportgen.bundle.embedded_json import embedded_files, hash_of_whole
from reportgen.bundle.manifest import REPORT_JSON, SIGNED_PDF, SIGNOFFS, digest
from reportgen.bundle.verification import Bundle, unverified
from reportgen.errors import DeliveryError
from reportgen.report.signoff import Decisions, SignOff
from reportgen.report.stored_json import parse_report


def sealed_by(pdf: bytes, place: object, trust: Path) -> str:
    try:
        return check_seal(pdf, trust)
    except DeliveryError as error:
        raise unverified(place, [str(error)]) from None


def bundle_sealed_by(bundle: Bundle, trust: Path) -> str:
    if (pdf := bundle.contents.get(SIGNED_PDF)) is None:
        raise unverified(bundle.folder, [f"It has no {SIGNED_PDF}, and so no seal."])
    subject = sealed_by(pdf, bundle.folder, trust)
    report_json, signoffs_json = embedded_files(pdf, bundle.folder)
    whole = hash_of_whole(parse_report(report_json, bundle.folder), report_json)
    is_sealed = {
        REPORT_JSON: whole == digest(bundle.contents[REPORT_JSON]),
        SIGNOFFS: signoffs_json == bundle.contents.get(SIGNOFFS),
    }
    if differing := [name for name, is_same in is_sealed.items() if not is_same]:
        raise unverified(bundle.folder, [f"{name} is not the one that was sealed" for name in differing])
    return subject


def seal_faults(bundle: Bundle, trust: Path) -> list[str]:
    try:
        bundle_sealed_by(bundle, trust)
    except DeliveryError as error:
        return [" ".join(str(error).split())]
    return []


def sealed_decisions(history: History, report: AttachedReport, sealed: Collection[SignOff]) -> Decisions:
    """Without the approvals that no trusted seal covers. A rejection needs none."""
    counted = [
        (at, each)
        for at, each in history.records.decisions
        if each.signoff.decision == "reject" or each.signoff in sealed
    ]
    without = replace(history, records=replace(history.records, decisions=counted))
    return replace(without.decisions(without.again(report)), required=history.required(report))
