"""Add a sign-off to a bundle. The report's own files stay as they are."""

from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from unicodedata import category

from reportgen.bundle.atomic_write import replace_files
from reportgen.bundle.folder import Bundle, open_bundle, read_bundle, writing
from reportgen.bundle.manifest import DRAFT, MANIFEST, PDF, REPORT_JSON, SIGNED_PDF, SIGNOFFS, holds_draft
from reportgen.bundle.signoff_log import extended_log
from reportgen.errors import DeliveryError, ReportgenError, quoted, suggestion
from reportgen.rendering.document import Document
from reportgen.report.signoff import Decision, SignOff

MAX_NAME = 200
MAX_NOTE = 2_000


def sign_bundle(folder: Path, by: str, role: str, decision: Decision, note: str | None) -> Bundle:
    """The record, the signed copy and the manifest are written together or not at all."""
    seen = open_bundle(folder)
    signoff = _signoff(seen, by, role, decision, note)
    with writing(folder):
        # Someone else may have signed, or run again, in between.
        bundle = read_bundle(folder)
        if bundle.contents[REPORT_JSON] != seen.contents[REPORT_JSON]:
            raise DeliveryError(f"The report in {folder} was replaced just now. Read it, then sign again.")
        added = {SIGNOFFS: extended_log(bundle.log, signoff, bundle.manifest.files)}
        if PDF in bundle.contents:
            added[SIGNED_PDF] = _signed_copy(bundle, signoff)
        # An earlier draft carries a PDF without this decision.
        stale = dict.fromkeys([DRAFT] if holds_draft(folder) else [])
        replace_files(folder, stale | added | {MANIFEST: bundle.manifest.listing(added).dump()})
        return read_bundle(folder)


def _signoff(bundle: Bundle, by: str, role: str, decision: Decision, note: str | None) -> SignOff:
    report = bundle.report
    note = _one_line(note, "--note", MAX_NOTE) if note and note.strip() else None
    waiver = decision == "approve" and report.verdict != "pass"
    if waiver and not note:
        raise ReportgenError(
            f"The verdict is {quoted(report.verdict)}, so approving is a waiver. Say why with --note."
        )
    signers = report.settings.report.signers
    role = _respelt(_one_line(role, "--role", MAX_NAME), signers or [each.role for each in bundle.signoffs])
    # A record can never be taken back, so a mistyped role is refused.
    if signers and role not in signers:
        raise ReportgenError(f"--role: {quoted(role)} is not in report.signers. {suggestion(role, signers)}")
    return SignOff(
        by=_respelt(_one_line(by, "--by", MAX_NAME), [each.by for each in bundle.signoffs]),
        role=role,
        decision=decision,
        note=note,
        waiver=waiver,
        at=datetime.now(UTC).replace(microsecond=0),
        report_sha256=bundle.manifest.files[REPORT_JSON],
    )


def _one_line(text: str, flag: str, longest: int) -> str:
    line = " ".join(text.split())
    if not 0 < len(line) <= longest or any(category(char) in ("Cc", "Cs") for char in line):
        raise ReportgenError(f"{flag}: found {quoted(text)}. Give 1 to {longest:,} characters of plain text.")
    return line


def _respelt(name: str, known: Sequence[str]) -> str:
    """The known spelling of a name, so that "ann lee" can lift the rejection of "Ann Lee"."""
    alike = (each for each in known if " ".join(each.split()).casefold() == name.casefold())
    return name if name in known else next(alike, name)


def _signed_copy(bundle: Bundle, signoff: SignOff) -> bytes:
    document = Document(
        bundle.report,
        language=bundle.manifest.language,
        templates=bundle.templates,
        signoffs=(*bundle.signoffs, signoff),
    )
    try:
        return document.pdf(bundle.contents[REPORT_JSON])
    except DeliveryError as error:
        raise DeliveryError(f"{error}\nThe sign-off is not recorded.") from None
