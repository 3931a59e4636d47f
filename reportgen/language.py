"""Sentences and numbers in one language, from gettext catalogues and Babel's formats."""

import datetime
import re
from collections.abc import Mapping, Sequence
from copy import copy
from gettext import GNUTranslations, NullTranslations
from io import BytesIO
from math import ceil, floor, log10
from pathlib import Path
from string import Formatter
from typing import Any

from babel import Locale, UnknownLocaleError
from babel.dates import format_date
from babel.lists import format_list
from babel.messages.mofile import write_mo
from babel.messages.pofile import PoFileError, read_po
from babel.numbers import format_compact_decimal, format_decimal, format_percent, get_decimal_symbol

from reportgen.errors import ReportgenError, quoted, suggestion
from reportgen.resources import TRANSLATIONS
from reportgen.resources import translatable as _
from reportgen.stats.metrics.metric_kinds import Metric
from reportgen.stats.metrics.registry import SHIPPED

_AVERAGE_LABELS = {
    "macro": _("{metric} (macro average)"),
    "weighted": _("{metric} (weighted average)"),
    "micro": _("{metric} (micro average)"),
}
# A number of this size or more is written with an exponent, as Babel fails past 28 digits.
_TOO_LONG = 1e15
_FORMATS = ("count", "number", "share", "bound", "metric")


class Language(Formatter):
    """Fills in sentences such as "{rows:count} rows, {rate:share} flagged". A format names a method."""

    def __init__(self, code: str = "en", own: Mapping[Path, str] | None = None) -> None:
        """`own` holds the text of the user's catalogues, which replace shipped ones of the same name."""
        self.code = code
        self.translations = _translations(code, own or {})
        try:
            self.locale = Locale.parse(code)
        except (UnknownLocaleError, ValueError) as error:
            raise ReportgenError(
                f"report.language: {quoted(code)} is no language code, as de and pt_BR are."
            ) from error

    def reworded(self, terms: Mapping[str, str]) -> "Language":
        """Return this language with each term replaced in sentences, but not in the values that fill them."""
        other = copy(self)
        if terms:
            other.translations = _Reworded(self.translations, terms)
        return other

    def say(self, sentence: str, /, **values: object) -> str:
        return self.format(self.translations.gettext(sentence), **values)

    def say_counted(self, one: str, many: str, n: int, /, **values: object) -> str:
        """Fill in the singular or the plural sentence, whichever suits the count `n`."""
        return self.format(self.translations.ngettext(one, many, n), n=n, **values)

    def parse(self, format_string: str) -> list[tuple[str, str | None, str | None, str | None]]:
        try:
            return list(super().parse(format_string))
        except ValueError as error:
            raise ReportgenError(
                f"The sentence {quoted(format_string)} has a stray brace. Write it twice."
            ) from error

    def get_field(self, field_name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> tuple[Any, str]:
        # Users' templates and catalogues supply sentences too, so `{value.attribute}` must not work.
        if field_name not in kwargs:
            raise ReportgenError(
                f"A sentence in language {quoted(self.code)} has the unknown placeholder "
                f"{quoted(field_name)}. {suggestion(field_name, kwargs)}"
            )
        return kwargs[field_name], field_name

    def format_field(self, value: object, format_spec: str) -> str:
        if format_spec and format_spec not in _FORMATS:
            raise ReportgenError(
                f"A sentence in language {quoted(self.code)} has the unknown format "
                f"{quoted(format_spec)}. {suggestion(format_spec, _FORMATS)}"
            )
        return str(getattr(self, format_spec)(value) if format_spec else value)

    def date(self, moment: datetime.date) -> str:
        return format_date(moment, "long", "en_GB" if self.code == "en" else self.locale)

    def listed(self, items: Sequence[str]) -> str:
        return format_list(items, locale=self.locale)

    def count(self, value: float) -> str:
        return self.number(value, 0)

    def number(self, value: float, decimals: int = 3) -> str:
        if abs(value) >= _TOO_LONG:
            return self.digits(f"{value:.2e}")
        return format_decimal(round(value, decimals) or 0, _pattern(decimals), self.locale).replace("-", "−")

    def digits(self, written: str) -> str:
        """Give a number that Python has written this language's decimal mark."""
        return written.replace(".", get_decimal_symbol(self.locale)).replace("-", "−")

    def share(self, value: float, decimals: int = 1) -> str:
        """Write a percentage with enough decimals that it reads 0% or 100% only if it is."""
        if abs(value) >= _TOO_LONG:
            return f"{self.number(100 * value)}%"
        distance = min(abs(value), abs(1 - value))
        if distance > 1e-9:
            decimals = max(decimals, -floor(log10(100 * distance)))
        return format_percent(value, _pattern(decimals) + "%", self.locale).replace("-", "−")

    def compact(self, value: float) -> str:
        if abs(value) >= _TOO_LONG:
            return self.number(value)
        return format_compact_decimal(value, locale=self.locale, fraction_digits=2).replace("-", "−")

    def bound(self, value: float) -> str:
        """Write an upper bound, rounded up so that it still holds."""
        return self.number(ceil(value * 10**5) / 10**5, 5)

    def metric(self, metric: Metric | str) -> str:
        """Return a metric's label. A key alone will do only for a shipped metric."""
        metric = SHIPPED[metric] if isinstance(metric, str) else metric
        # A team's own label is plain text, which is neither translated nor filled in.
        label = self.say(metric.label) if metric.label == SHIPPED[metric.base_key].label else metric.label
        return self.say(_AVERAGE_LABELS[metric.average], metric=label) if metric.average else label


class _Reworded(NullTranslations):
    def __init__(self, inner: NullTranslations, terms: Mapping[str, str]) -> None:
        self._inner = inner
        self._terms = {inner.gettext(old): inner.gettext(new) for old, new in terms.items()}
        self._terms |= {old.lower(): new.lower() for old, new in self._terms.items()}

    def gettext(self, message: str) -> str:
        return self._reworded(self._inner.gettext(message))

    def ngettext(self, msgid1: str, msgid2: str, n: int) -> str:
        return self._reworded(self._inner.ngettext(msgid1, msgid2, n))

    def _reworded(self, sentence: str) -> str:
        pattern = "|".join([r"\{[^}]*\}", *map(re.escape, self._terms)])
        return re.sub(pattern, lambda found: self._terms.get(found[0], found[0]), sentence)


def _pattern(decimals: int) -> str:
    return f"#,##0.{'0' * decimals}".rstrip(".")


def _translations(code: str, own: Mapping[Path, str]) -> NullTranslations:
    catalogues = {path.stem: path for path in (*TRANSLATIONS.glob("*.po"), *own)}
    if code not in catalogues:
        if code == "en":
            return NullTranslations()
        raise ReportgenError(
            f"report.language: no catalogue for {quoted(code)}. {suggestion(code, ['en', *catalogues])}"
        )
    compiled, path = BytesIO(), catalogues[code]
    try:
        content = own[path].encode() if path in own else path.read_bytes()
        catalogue = read_po(BytesIO(content), abort_invalid=True)
    except (PoFileError, ValueError) as error:
        raise ReportgenError(f"{path}: not a gettext catalogue in UTF-8. {error}") from error
    write_mo(compiled, catalogue)
    compiled.seek(0)
    return GNUTranslations(compiled)
