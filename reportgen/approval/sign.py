"""Add a sign-off to a bundle in its folder. The report's own files stay as they are."""

import os
from dataclasses import dataclass
from pathlib import Path

from reportgen.approval.answer import Answer, dropped_conditions, record_of
from reportgen.approval.history import check_signable
from reportgen.approval.outline import Outline
from reportgen.approval.seal import Sealer, is_sealed, sealer_from
from reportgen.approval.signed_copy import seal_remarks, with_log, with_signed_pdf
from reportgen.bundle.atomic_write import replace_files
from reportgen.bundle.folder import read_bundle, writing
from reportgen.bundle.manifest import (
    DRAFT,
    MANIFEST,
    PDF,
    REPORT_JSON,
    SIGNED_PDF,
    SIGNING_FILES,
    holds_draft,
)
from reportgen.bundle.theme import theme_of
from reportgen.bundle.verification import Bundle
from reportgen.errors import DeliveryError, ReportgenError
from reportgen.report.signoff import Decisions


@dataclass(frozen=True)
class Signed:
    bundle: Bundle
    decisions: Decisions
    remarks: tuple[str, ...] = ()


def sealer_for(answer: Answer) -> Sealer | None:
    """A key that does not open stops an approval. A rejection is recorded all the same."""
    try:
        return sealer_from(os.environ)
    except ReportgenError:
        if answer.decision == "reject":
            return None
        raise


def sign_folder(seen: Bundle, answer: Answer, templates: Path | None = None) -> Signed:
    """The record is written first, in one step with the removal of the signed copy that it outdates."""
    folder, seal = seen.folder, sealer_for(answer)
    with writing(folder):
        # Someone else may have signed, or run again, in between.
        before = read_bundle(folder)
        if before.contents[REPORT_JSON] != seen.contents[REPORT_JSON]:
            raise DeliveryError(f"The report in {folder} was replaced just now. Read it, then sign again.")
        check_signable(before.report.id, before.report.kind)
        look, sha256 = theme_of(before, templates), before.manifest.files[REPORT_JSON]
        signoff = record_of(answer, Outline.of(before.report), sha256, before.decisions, before.signoffs)
        _save(bundle := with_log(before, (*before.signoffs, signoff)))
        try:
            if PDF in bundle.files:
                _save(bundle := with_signed_pdf(bundle, bundle.decisions, look, seal))
        except ReportgenError as error:
            raise DeliveryError(
                f"{error}\nThe sign-off is recorded, but {SIGNED_PDF} is not written. "
                f"Finish with: reportgen render {folder}"
            ) from None
    was_sealed = SIGNED_PDF in before.files and is_sealed(before.contents[SIGNED_PDF])
    about_seal = seal_remarks(
        has_pdf=PDF in before.files, was_signed=bool(before.log), was_sealed=was_sealed, sealing=bool(seal)
    )
    return Signed(
        bundle, bundle.decisions, (*look.remarks, *about_seal, *dropped_conditions(signoff, before.signoffs))
    )


def lacks_signed_copy(bundle: Bundle) -> bool:
    return bool(bundle.log) and PDF in bundle.files and SIGNED_PDF not in bundle.files


def with_its_signed_copy(bundle: Bundle, templates: Path | None) -> Bundle:
    """For a folder whose signing was cut short. It is not sealed, as nothing shows who wrote the log."""
    if not lacks_signed_copy(bundle):
        return bundle
    return with_signed_pdf(bundle, bundle.decisions, theme_of(bundle, templates), None)


def finish_signing(folder: Path, templates: Path | None) -> Bundle:
    with writing(folder):
        _save(bundle := with_its_signed_copy(read_bundle(folder), templates))
    return bundle


def _save(bundle: Bundle) -> None:
    # An earlier draft carries a PDF without the newest decision.
    names = (*SIGNING_FILES, MANIFEST, *([DRAFT] if holds_draft(bundle.folder) else []))
    replace_files(bundle.folder, {name: bundle.contents.get(name) for name in names})
