"""The signed edition of a report. It is a view of the decisions, and can always be made again from them."""

from collections.abc import Sequence
from dataclasses import replace

from reportgen.approval.seal import Sealer
from reportgen.bundle.manifest import PDF, REPORT_JSON, SIGNED_PDF, SIGNOFFS
from reportgen.bundle.theme import Theme
from reportgen.bundle.verification import Bundle, chained, dump_log
from reportgen.rendering.pdf.printer import MissingFontError
from reportgen.report.signoff import Decisions, SignOff


def with_log(bundle: Bundle, signoffs: Sequence[SignOff]) -> Bundle:
    """With these sign-offs in place of any that it had, and no signed PDF yet."""
    plain, log = bundle.unsigned, chained(signoffs, bundle.manifest.report_files)
    return replace(plain.listed_in(plain.manifest, {SIGNOFFS: dump_log(log)}), log=log)


def with_signed_pdf(bundle: Bundle, decisions: Decisions, look: Theme, seal: Sealer | None) -> Bundle:
    """The pages show all the decisions, including those that are not in the bundle's own log."""
    if PDF not in bundle.files:
        return bundle
    try:
        pdf = _printed(bundle, decisions, look)
    except MissingFontError as error:
        # What a signer pasted must not keep their decision off the page.
        pdf = _printed(bundle, _spelled_out(decisions, error.characters), look)
    return bundle.listed_in(bundle.manifest, {SIGNED_PDF: seal(pdf) if seal else pdf})


def seal_remarks(*, has_pdf: bool, was_signed: bool, was_sealed: bool, sealing: bool) -> list[str]:
    if sealing and not has_pdf:
        return [f"Nothing is sealed: the report has no {PDF}."]
    if sealing and was_signed and not was_sealed:
        return ["The seal also covers the earlier sign-offs, which had none. Check that they are genuine."]
    if was_sealed and not sealing:
        return ["The earlier signed copy was sealed. This one is not, as REPORTGEN_SEAL_KEY is not set."]
    return []


def _printed(bundle: Bundle, decisions: Decisions, look: Theme) -> bytes:
    from reportgen.rendering.renderer import Renderer

    document = Renderer(bundle.report, language=look.language, templates=look.templates, decisions=decisions)
    return document.pdf(bundle.contents[REPORT_JSON], bundle.contents[SIGNOFFS])


def _spelled_out(decisions: Decisions, characters: Sequence[str]) -> Decisions:
    """With each of the characters written as its code, as in [U+F0B7]."""
    codes = {ord(char): f"[U+{ord(char):04X}]" for text in characters for char in text}

    def spelled(signoffs: Sequence[SignOff]) -> tuple[SignOff, ...]:
        return tuple(
            each.model_copy(
                update={
                    **{key: text.translate(codes) for key in ("by", "note") if (text := getattr(each, key))},
                    "conditions": tuple(text.translate(codes) for text in each.conditions),
                }
            )
            for each in signoffs
        )

    parts = {name: spelled(getattr(decisions, name)) for name in ("own", "carried", "earlier")}
    return Decisions(required=decisions.required, **parts)
