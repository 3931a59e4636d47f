"""The language and templates of a bundle's documents, which it keeps so that the signed copy matches them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from reportgen.bundle.manifest import PDF, TEMPLATES_JSON
from reportgen.bundle.verified import Bundle
from reportgen.errors import DeliveryError, ReportgenError
from reportgen.language import Language
from reportgen.rendering.templating.own_templates import OwnTemplates

_TEXTS = TypeAdapter(dict[str, str])


@dataclass(frozen=True)
class Look:
    language: str
    templates: OwnTemplates
    remarks: tuple[str, ...] = ()


def dump_templates(own: OwnTemplates) -> dict[str, bytes]:
    return {TEMPLATES_JSON: _TEXTS.dump_json(dict(own.files), indent=2) + b"\n"} if own.files else {}


def kept_templates(contents: Mapping[str, bytes]) -> OwnTemplates | None:
    try:
        return (
            OwnTemplates(_TEXTS.validate_json(contents[TEMPLATES_JSON]))
            if TEMPLATES_JSON in contents
            else None
        )
    except ValidationError:
        raise DeliveryError(f"{TEMPLATES_JSON} is damaged. Make the report again.") from None


def look_of(bundle: Bundle, given: Path | None) -> Look:
    """For the signed copy and the review page. A given folder is used only if the bundle kept none."""
    if bundle.manifest.templates:
        return _of_legacy_bundle(bundle, given)
    look = Look(bundle.manifest.language, kept_templates(bundle.contents) or OwnTemplates())
    if given and OwnTemplates.read(given).files != look.templates.files:
        remark = (
            f"The templates in {given} are not those of the report, so the signed copy does not use them."
        )
        return replace(look, remarks=(remark,))
    return look


def mail_look_of(bundle: Bundle, given: Path | None) -> Look:
    """Nobody signs the mail, so it may take other templates."""
    look = look_of(bundle, None)
    return Look(bundle.manifest.language, OwnTemplates.read(given)) if given else look


def _of_legacy_bundle(bundle: Bundle, given: Path | None) -> Look:
    """Up to release 1.1 a bundle only named its folder of templates, which may have been edited since."""
    language = bundle.manifest.language
    if given:
        return Look(language, OwnTemplates.read(given))
    try:
        Language(language)
    except ReportgenError:
        language = "en"
    remark = (
        f"The report has its own templates, but did not keep them. The shipped ones stand in (language "
        f"{language}), unless you name their folder with --templates."
    )
    return Look(language, OwnTemplates(), (remark,) if PDF in bundle.files else ())
