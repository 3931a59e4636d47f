"""What the report rests on, and what is needed to make it again."""

from collections.abc import Collection, Iterator, Mapping
from io import StringIO
from itertools import islice
from typing import Any

from ruamel.yaml import YAML

from reportgen.rendering.sections.glossary import glossary
from reportgen.rendering.words.user_text import short_name, shortened, without_folders
from reportgen.rendering.words.wording import UNDEFINED, Wording
from reportgen.report.methods import methods_in
from reportgen.report.model import Origin, Report, Run
from reportgen.resources import translatable as _

_ORIGIN_NAMES = {
    "model": _("Model"),
    "test": _("Test data"),
    "labels": _("Labels"),
    "tuning": _("Tuning data"),
    "champion": _("Current model"),
}
_MOST_ITEMS = 60
_PATH_KEYS = {
    "data": ("source", "labels_from"),
    "tuning": ("source",),
    "champion": ("source",),
    "report": ("logo", "templates"),
}
_LONGEST_SETTINGS = 12_000


def audit(words: Wording, metrics: Collection[str] | None = None) -> dict[str, object]:
    """The glossary explains these metrics, or else all that the report has."""
    report = words.report
    # Text in other languages could need fonts that this document does not.
    others = report.settings.report.texts.keys() - {words.language.code}
    given = _given(report, others)
    # Thousands of column names would crowd out the settings that follow them.
    shown = _first_items(given) if len(str(given)) > _LONGEST_SETTINGS else given
    settings = _as_yaml(shown)
    test = report.data.origins.get("test")
    return {
        "facts": list(_facts(words)),
        "methods": [
            words.language.translations.gettext(sentence) for sentence in methods_in(report).values()
        ],
        "in_memory": not (report.settings.data.source or (test and test.sha256)),
        "settings": settings[:_LONGEST_SETTINGS],
        "settings_cut": bool(others) or shown != given or len(settings) > _LONGEST_SETTINGS,
        "glossary": glossary(words, metrics) if report.data.task else [],
    }


def _facts(words: Wording) -> Iterator[tuple[str, str]]:
    report, data, say = words.report, words.report.data, words.say
    locations = [origin.location for origin in data.origins.values()]
    for role, origin in data.origins.items():
        yield say(_ORIGIN_NAMES[role]), _origin(origin, locations, words)
    runs = (found.run for of in ("model", "test") if (found := data.origins.get(of)) and found.run)
    if run := next(runs, None):
        yield from _run(run, words)
    ranked = report.ranking.runs[:_MOST_ITEMS] if report.ranking else ()
    for each in ranked:
        source = without_folders(each.source or "", [one.source or "" for one in ranked])
        yield short_name(each.name, 36), f"{short_name(source, 200)} SHA-256 {each.sha256[:16]}…"
    if data.sha256:
        yield say("Values evaluated"), f"SHA-256 {data.sha256}"
        yield say("Cases and labels"), f"SHA-256 {data.cases_sha256}"
    yield say("Report"), report.id
    yield say("Software"), ", ".join(f"{name} {version}" for name, version in report.versions.items())


def _origin(origin: Origin, locations: list[str], words: Wording) -> str:
    lines = [short_name(without_folders(origin.location, locations), 400)]
    if origin.version and origin.version.alias:
        alias, version = short_name(origin.version.alias), short_name(origin.version.version)
        lines.append(words.say("“{alias}” was version {version}", alias=alias, version=version))
    if origin.sha256:
        lines.append(f"SHA-256 {origin.sha256}")
    return "\n".join(lines)


def _run(run: Run, words: Wording) -> Iterator[tuple[str, str]]:
    say = words.say
    yield say("MLflow run"), f"{short_name(run.name, 80)} ({run.id})" if run.name else run.id
    if run.git_commit:
        yield say("Git commit"), short_name(run.git_commit, 80)
    metrics = {
        name: UNDEFINED if value is None else words.language.digits(f"{value:.6g}")
        for name, value in run.metrics.items()
    }
    for label, items in (
        (say("Run parameters"), run.parameters),
        (say("Run metrics"), metrics),
        (say("Run tags"), run.tags),
    ):
        if items:
            yield label, _pairs(items, words)


def _pairs(items: Mapping[str, str], words: Wording) -> str:
    pairs = [
        f"{short_name(name, 60)} = {shortened(without_folders(value), 100)}"
        for name, value in list(items.items())[:_MOST_ITEMS]
    ]
    if len(items) > _MOST_ITEMS:
        pairs.append(words.say("{more:count} more in report.json", more=len(items) - _MOST_ITEMS))
    return " · ".join(pairs)


def _given(report: Report, other_languages: set[str]) -> dict[str, Any]:
    given = report.settings.model_dump(mode="json", exclude_defaults=True, exclude={"email"})
    for language in other_languages:
        del given["report"]["texts"][language]
    places = [
        (given[name], key)
        for name, keys in _PATH_KEYS.items()
        for key in keys
        if given.get(name, {}).get(key)
    ]
    paths = [section[key] for section, key in places]
    for section, key in places:
        section[key] = without_folders(section[key], paths)
    return given


def _first_items(value: object) -> object:
    if isinstance(value, dict):
        return {key: _first_items(each) for key, each in islice(value.items(), _MOST_ITEMS)}
    return value[:_MOST_ITEMS] if isinstance(value, list) else value


def _as_yaml(settings: object) -> str:
    yaml, text = YAML(typ="safe", pure=True), StringIO()
    yaml.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    yaml.width = 100
    yaml.dump(settings, text)
    return text.getvalue()
