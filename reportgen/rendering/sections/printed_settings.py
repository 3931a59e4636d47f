"""A report's settings as YAML that its reader can save and run."""

from io import StringIO
from itertools import islice
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.representer import SafeRepresenter

from reportgen.report.model import Report

_LONGEST, _ITEMS_IF_LONGER = 12_000, 60


class _WholeKeys(SafeRepresenter):
    """ruamel.yaml would break a line inside a key that has spaces and no quotes, which YAML forbids."""

    def represent_key(self, data: Any) -> Any:
        node = super().represent_key(data)
        if " " in str(data):
            node.style = "'"
        return node


def printed_settings(report: Report, language: str) -> tuple[str, bool]:
    """And whether anything is left out."""
    # Text in other languages could need fonts that this document does not.
    others = report.settings.report.texts.keys() - {language}
    given = _given(report, others)
    # Thousands of column names would crowd out the settings that follow them.
    shown = _first_items(given) if len(str(given)) > _LONGEST else given
    text = as_yaml(shown)
    return text[:_LONGEST], bool(others) or shown != given or len(text) > _LONGEST


def _given(report: Report, other_languages: set[str]) -> dict[str, Any]:
    given = report.settings.model_dump(mode="json", exclude_defaults=True)
    for language in other_languages:
        del given["report"]["texts"][language]
    return given


def _first_items(value: object) -> object:
    if isinstance(value, dict):
        return {key: _first_items(each) for key, each in islice(value.items(), _ITEMS_IF_LONGER)}
    return value[:_ITEMS_IF_LONGER] if isinstance(value, list) else value


def as_yaml(settings: object) -> str:
    yaml, text = YAML(typ="safe", pure=True), StringIO()
    yaml.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    yaml.Representer, yaml.width = _WholeKeys, 100
    yaml.dump(settings, text)
    return text.getvalue()
