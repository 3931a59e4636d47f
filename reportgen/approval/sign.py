"""Add sign-offs to a bundle. The report's own files stay as they are."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from reportgen.approval.answer import Answer, record_of
from reportgen.approval.decisions import Decisions
from reportgen.approval.history import AttachedReport, check_signable
from reportgen.approval.seal import is_sealed, sealer_from
from reportgen.bundle.atomic_write import replace_files
from reportgen.bundle.folder import read_bundle, writing
from reportgen.bundle.look import look_of
from reportgen.bundle.manifest import (
    DRAFT,
    MANIFEST,
    PDF,
    REPORT_JSON,
    SIGNED_PDF,
    SIGNING_FILES,
    SIGNOFFS,
    holds_draft,
)
from reportgen.bundle.signoff_log import chained, dump_log
from reportgen.bundle.verified import Bundle
from reportgen.errors import DeliveryError
from reportgen.rendering.document import Document
from reportgen.report.signoff import SignOff


@dataclass(frozen=True)
class Signed:
    bundle: Bundle
    decisions: Decisions
    remarks: tuple[str, ...] = ()


def sign_folder(seen: Bundle, answer: Answer, templates: Path | None = None) -> Signed:
    """The record, the signed copy and the manifest are written together or not at all."""
    folder = seen.folder
    with writing(folder):
        # Someone else may have signed, or run again, in between.
        bundle = read_bundle(folder)
        if bundle.contents[REPORT_JSON] != seen.contents[REPORT_JSON]:
            raise DeliveryError(f"The report in {folder} was replaced just now. Read it, then sign again.")
        signed = _with_answer(bundle, bundle.signoffs, Decisions.within(bundle), answer, templates)
        contents = signed.bundle.contents
        added = {name: contents[name] for name in (*SIGNING_FILES, MANIFEST) if name in contents}
        # An earlier draft carries a PDF without this decision.
        replace_files(folder, dict.fromkeys([DRAFT] if holds_draft(folder) else []) | added)
    return signed


def sign_attached(
    report: AttachedReport, so_far: Decisions, answer: Answer, templates: Path | None
) -> Signed:
    """The next edition of an attached report. Nothing is written."""
    return _with_answer(report.copy, report.signoffs_on_copy, so_far, answer, templates)


def with_every_signoff(report: AttachedReport, so_far: Decisions, templates: Path | None) -> Signed:
    """The report's newest edition, made anew if people signed side by side and it shows only some of them."""
    if not report.is_forked:
        return Signed(report.copy, so_far)
    return _signed(report.copy, report.signoffs_on_copy, so_far, templates)


def _with_answer(
    bundle: Bundle, earlier: Sequence[SignOff], so_far: Decisions, answer: Answer, templates: Path | None
) -> Signed:
    check_signable(bundle.report)
    signoff = record_of(answer, bundle, so_far)
    try:
        return _signed(
            bundle, (*earlier, signoff), replace(so_far, signoffs=(*so_far.signoffs, signoff)), templates
        )
    except DeliveryError as error:
        raise DeliveryError(f"{error}\nThe sign-off is not recorded.") from None


def _signed(bundle: Bundle, own: Sequence[SignOff], decisions: Decisions, templates: Path | None) -> Signed:
    """`own` are the sign-offs that were given for these very files. The pages show all the decisions."""
    log, look = chained(own, bundle.manifest.report_files), look_of(bundle, templates)
    added, seal = {SIGNOFFS: dump_log(log)}, sealer_from(os.environ)
    if PDF in bundle.files:
        document = Document(
            bundle.report,
            language=look.language,
            templates=look.templates,
            signoffs=decisions.signoffs,
            required=decisions.required,
        )
        pdf = document.pdf(bundle.contents[REPORT_JSON], added[SIGNOFFS])
        added[SIGNED_PDF] = seal(pdf) if seal else pdf
    remarks = (*look.remarks, *_seal_remarks(bundle, sealing=seal is not None))
    return Signed(replace(bundle.listed_in(bundle.manifest, added), log=log), decisions, remarks)


def _seal_remarks(before: Bundle, *, sealing: bool) -> list[str]:
    was_sealed = SIGNED_PDF in before.files and is_sealed(before.contents[SIGNED_PDF])
    if sealing and PDF not in before.files:
        return [f"Nothing is sealed: the report has no {PDF}."]
    if sealing and before.log and not was_sealed:
        return ["The seal also covers the earlier sign-offs, which had none. Check that they are genuine."]
    if was_sealed and not sealing:
        return ["The earlier signed copy was sealed. This one is not, as REPORTGEN_SEAL_KEY is not set."]
    return []
