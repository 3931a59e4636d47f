"""Sentences and numbers in one language: gettext catalogues and Babel's formats."""

from gettext import GNUTranslations, NullTranslations
from io import BytesIO
from math import ceil, floor, log10
from pathlib import Path
from string import Formatter

from babel import Locale
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po
from babel.numbers import format_decimal, format_percent

from reportgen.errors import ReportgenError, quoted, suggestion
from reportgen.resources import TRANSLATIONS
from reportgen.resources import translatable as _
from reportgen.stats.catalogue import split_key

_AVERAGE_LABELS = {
    "macro": _("{metric} (macro average)"),
    "weighted": _("{metric} (weighted average)"),
    "micro": _("{metric} (micro average)"),
}


class Language(Formatter):
    """Fills sentences such as "{rows:count} rows, {rate:share} flagged": the spec names a method."""

    def __init__(self, code: str = "en", templates: Path | None = None) -> None:
        self.code = code
        self.translations = _translations(code, templates)
        self.locale = Locale.parse(code)

    def say(self, sentence: str, /, **values: object) -> str:
        return self.format(self.translations.gettext(sentence), **values)

    def format_field(self, value: object, format_spec: str) -> str:
        return str(getattr(self, format_spec)(value) if format_spec else value)

    def count(self, value: float) -> str:
        return format_decimal(round(value), locale=self.locale)

    def number(self, value: float, decimals: int = 3) -> str:
        return format_decimal(value, "#,##0." + "0" * decimals, locale=self.locale)

    def share(self, value: float, decimals: int = 1) -> str:
        """A percentage that reads 0% or 100% only if it is."""
        distance = min(abs(value), abs(1 - value))
        if distance > 1e-9:
            decimals = max(decimals, -floor(log10(100 * distance)))
        return format_percent(value, f"#,##0.{'0' * decimals}%", locale=self.locale)

    def bound(self, value: float) -> str:
        """An upper bound, rounded up so that it still holds."""
        return self.number(ceil(value * 10**5) / 10**5, 5)

    def metric(self, key: str) -> str:
        metric, average = split_key(key)
        label = self.say(metric.label)
        return self.say(_AVERAGE_LABELS[average], metric=label) if average else label


def _translations(code: str, templates: Path | None) -> NullTranslations:
    folders = [TRANSLATIONS, *([templates / "translations"] if templates else [])]
    catalogues = {path.stem: path for folder in folders for path in folder.glob("*.po")}
    if code not in catalogues:
        if code == "en":
            return NullTranslations()
        raise ReportgenError(
            f"report.language: no catalogue for {quoted(code)}. {suggestion(code, ['en', *catalogues])}"
        )
    compiled = BytesIO()
    with catalogues[code].open("rb") as file:
        write_mo(compiled, read_po(file))
    compiled.seek(0)
    return GNUTranslations(compiled)
