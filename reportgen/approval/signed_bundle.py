"""Add sign-offs to a bundle and print its signed PDF. The report's own files are never changed."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from reportgen.approval.record_types import ReportSummary
from reportgen.approval.seal import Sealer, is_sealed, sealer_from
from reportgen.approval.signer_answer import Answer, checked_signoff, dropped_conditions
from reportgen.approval.version_history import check_signable
from reportgen.bundle.atomic_write import replace_files
from reportgen.bundle.folder import read_bundle, writing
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
from reportgen.bundle.theme import Theme, theme_of
from reportgen.bundle.verification import Bundle, chained, dump_log
from reportgen.errors import DeliveryError, ReportgenError
from reportgen.rendering.pdf_printer import MissingFontError
from reportgen.report.signoff import Decisions, SignOff


@dataclass(frozen=True)
class Signed:
    bundle: Bundle
    decisions: Decisions
    remarks: tuple[str, ...] = ()


def sealer_for(answer: Answer) -> Sealer | None:
    """Load the sealing key, if one is set. A key that does not open stops an approval but no rejection."""
    try:
        return sealer_from(os.environ)
    except ReportgenError:
        if answer.decision == "reject":
            return None
        raise


def sign_folder(seen: Bundle, answer: Answer, templates: Path | None = None) -> Signed:
    """Record a decision in a bundle's folder, and then print the signed PDF.

    The sign-off is saved first, and the outdated signed PDF is removed in the same step. A failure to print
    therefore neither loses the decision nor leaves a stale PDF.
    """
    folder, seal = seen.folder, sealer_for(answer)
    with writing(folder):
        # Read the folder again under the lock, as someone may have signed or replaced the report meanwhile.
        before = read_bundle(folder)
        if before.contents[REPORT_JSON] != seen.contents[REPORT_JSON]:
            raise DeliveryError(f"The report in {folder} was replaced just now. Read it, then sign again.")
        check_signable(before.report.id, before.report.kind)
        theme, sha256 = theme_of(before, templates), before.manifest.files[REPORT_JSON]
        signoff = checked_signoff(
            answer, ReportSummary.of(before.report), sha256, before.decisions, before.signoffs
        )
        _save(bundle := with_log(before, (*before.signoffs, signoff)))
        try:
            if PDF in bundle.files:
                _save(bundle := with_signed_pdf(bundle, bundle.decisions, theme, seal))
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
        bundle, bundle.decisions, (*theme.remarks, *about_seal, *dropped_conditions(signoff, before.signoffs))
    )


def lacks_signed_copy(bundle: Bundle) -> bool:
    return bool(bundle.log) and PDF in bundle.files and SIGNED_PDF not in bundle.files


def with_its_signed_copy(bundle: Bundle, templates: Path | None) -> Bundle:
    """Add the signed PDF to a bundle whose signing was interrupted before it was printed.

    The PDF is not sealed, because nothing proves who wrote the sign-offs.
    """
    if not lacks_signed_copy(bundle):
        return bundle
    return with_signed_pdf(bundle, bundle.decisions, theme_of(bundle, templates), None)


def finish_signing(folder: Path, templates: Path | None) -> Bundle:
    with writing(folder):
        _save(bundle := with_its_signed_copy(read_bundle(folder), templates))
    return bundle


def _save(bundle: Bundle) -> None:
    # An existing mail draft is deleted, because its PDF lacks the newest decision.
    names = (*SIGNING_FILES, MANIFEST, *([DRAFT] if holds_draft(bundle.folder) else []))
    replace_files(bundle.folder, {name: bundle.contents.get(name) for name in names})


def with_log(bundle: Bundle, signoffs: Sequence[SignOff]) -> Bundle:
    """Return the bundle with these sign-offs in place of its own, and without a signed PDF."""
    plain, log = bundle.unsigned, chained(signoffs, bundle.manifest.report_files)
    return replace(plain.listed_in(plain.manifest, {SIGNOFFS: dump_log(log)}), log=log)


def with_signed_pdf(bundle: Bundle, decisions: Decisions, theme: Theme, seal: Sealer | None) -> Bundle:
    """Return the bundle with a signed PDF that shows the decisions, even those not in its own log."""
    if PDF not in bundle.files:
        return bundle
    try:
        pdf = _printed(bundle, decisions, theme)
    except MissingFontError as error:
        # A character that a signer pasted must not keep the decision from being printed.
        pdf = _printed(bundle, _spelled_out(decisions, error.characters), theme)
    return bundle.listed_in(bundle.manifest, {SIGNED_PDF: seal(pdf) if seal else pdf})


def seal_remarks(*, has_pdf: bool, was_signed: bool, was_sealed: bool, sealing: bool) -> list[str]:
    """Return what the signer should be told about the seal, such as that the new copy loses it."""
    if sealing and not has_pdf:
        return [f"Nothing is sealed: the report has no {PDF}."]
    if sealing and was_signed and not was_sealed:
        return ["The seal also covers the earlier sign-offs, which had none. Check that they are genuine."]
    if was_sealed and not sealing:
        return ["The earlier signed copy was sealed. This one is not, as REPORTGEN_SEAL_KEY is not set."]
    return []


def _printed(bundle: Bundle, decisions: Decisions, theme: Theme) -> bytes:
    from reportgen.rendering.renderer import Renderer

    document = Renderer(
        bundle.report, language=theme.language, templates=theme.templates, decisions=decisions
    )
    return document.pdf(bundle.contents[REPORT_JSON], bundle.contents[SIGNOFFS])


def _spelled_out(decisions: Decisions, characters: Sequence[str]) -> Decisions:
    """Return the decisions with each of the given characters replaced by its code, such as [U+F0B7]."""
    codes = {ord(char): f"[U+{ord(char):04X}]" for text in characters for char in text}

    def spelled(signoff: SignOff) -> SignOff:
        texts = {key: text.translate(codes) for key in ("by", "note") if (text := getattr(signoff, key))}
        conditions = tuple(text.translate(codes) for text in signoff.conditions)
        return signoff.model_copy(update={**texts, "conditions": conditions})

    parts = {name: tuple(map(spelled, getattr(decisions, name))) for name in ("own", "carried", "earlier")}
    return Decisions(required=decisions.required, **parts)
