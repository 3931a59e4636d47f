"""A bundle's theme: the language and templates of its documents, kept so that the signed copy matches."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from reportgen.bundle.manifest import PDF, TEMPLATES_JSON
from reportgen.bundle.verification import Bundle
from reportgen.earlier_releases.bundles import stand_in_for_templates
from reportgen.errors import DeliveryError, ReportgenError
from reportgen.language import Language
from reportgen.rendering.templating.own_templates import OwnTemplates

_TEXTS = TypeAdapter(dict[str, str])


@dataclass(frozen=True)
class Theme:
    language: str
    templates: OwnTemplates
    remarks: tuple[str, ...] = ()
    """Warnings for the user, such as that the templates they named are not used."""


def dump_templates(own: OwnTemplates) -> dict[str, bytes]:
    return {TEMPLATES_JSON: _TEXTS.dump_json(dict(own.files), indent=2) + b"\n"} if own.files else {}


def kept_templates(contents: Mapping[str, bytes]) -> OwnTemplates | None:
    """Return the user's templates among a bundle's files, or None if the bundle has none."""
    if TEMPLATES_JSON not in contents:
        return None
    try:
        return OwnTemplates(_TEXTS.validate_json(contents[TEMPLATES_JSON]))
    except ValidationError:
        raise DeliveryError(f"{TEMPLATES_JSON} is damaged. Make the report again.") from None


def theme_of(bundle: Bundle, given: Path | None) -> Theme:
    """Return the theme for the signed copy and the review page, which must show what the signer read.

    The `given` folder is used only for a bundle that had templates of its own but did not keep them.
    """
    if bundle.manifest.templates:
        return _stand_in_theme(bundle, given)
    theme = Theme(bundle.manifest.language, kept_templates(bundle.contents) or OwnTemplates())
    if given and OwnTemplates.read(given).files != theme.templates.files:
        remark = (
            f"The templates in {given} are not those of the report, so the signed copy does not use them."
        )
        return replace(theme, remarks=(remark,))
    return theme


def mail_theme_of(bundle: Bundle, given: Path | None) -> Theme:
    """Return the theme for the mail. Nobody signs the mail, so a given folder of templates always wins."""
    theme = theme_of(bundle, None)
    return Theme(bundle.manifest.language, OwnTemplates.read(given)) if given else theme


def _stand_in_theme(bundle: Bundle, given: Path | None) -> Theme:
    """Return the theme of a bundle that was made with the user's templates but did not keep them."""
    language = bundle.manifest.language
    if given:
        return Theme(language, OwnTemplates.read(given))
    language, remark = stand_in_for_templates(language, is_shipped=_is_shipped(language))
    return Theme(language, OwnTemplates(), (remark,) if PDF in bundle.files else ())


def _is_shipped(language: str) -> bool:
    try:
        Language(language)
    except ReportgenError:
        return False
    return True
