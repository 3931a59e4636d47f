"""What the report rests on, and what is needed to make it again."""

from collections.abc import Collection, Iterator, Mapping

from reportgen.rendering.sections.glossary import glossary
from reportgen.rendering.sections.printed_settings import printed_settings
from reportgen.rendering.words.user_text import short_name, shortened
from reportgen.rendering.words.wording import UNDEFINED, Wording
from reportgen.report.methods import methods_in
from reportgen.report.model import Origin, Run
from reportgen.resources import translatable as _

_ORIGIN_NAMES = {
    "model": _("Model"),
    "test": _("Test data"),
    "labels": _("Labels"),
    "tuning": _("Tuning data"),
    "champion": _("Current model"),
}
_MOST_ITEMS = 60


def audit(words: Wording, metrics: Collection[str] | None = None) -> dict[str, object]:
    """The glossary explains these metrics, or else all that the report has."""
    report = words.report
    settings, is_cut = printed_settings(report, words.language.code)
    test = report.data.origins.get("test")
    return {
        "facts": list(_facts(words)),
        "methods": [
            words.language.translations.gettext(sentence) for sentence in methods_in(report).values()
        ],
        "in_memory": not (report.settings.data.source or (test and test.sha256)),
        "settings": settings,
        "settings_cut": is_cut,
        "glossary": glossary(words, metrics) if report.data.task else [],
    }


def _facts(words: Wording) -> Iterator[tuple[str, str]]:
    report, data, say = words.report, words.report.data, words.say
    for role, origin in data.origins.items():
        yield say(_ORIGIN_NAMES[role]), _origin(origin, words)
    runs = (found.run for of in ("model", "test") if (found := data.origins.get(of)) and found.run)
    if run := next(runs, None):
        yield from _run(run, words)
    if note := withheld_parameters(words):
        yield say("Withheld"), note
    ranked = report.ranking.runs[:_MOST_ITEMS] if report.ranking else ()
    for each in ranked:
        yield short_name(each.name, 36), f"{short_name(each.source or '', 200)} SHA-256 {each.sha256[:16]}…"
    if data.sha256:
        yield say("Values evaluated"), f"SHA-256 {data.sha256}"
        yield say("Cases and labels"), f"SHA-256 {data.cases_sha256}"
    yield say("Report"), report.id
    yield say("Software"), ", ".join(f"{name} {version}" for name, version in report.versions.items())


def withheld_parameters(words: Wording) -> str:
    if not (count := words.report.excerpt.parameters_withheld if words.report.excerpt else 0):
        return ""
    return words.say_counted(
        "One parameter is not shown, as it might be private. report.params adds it.",
        "{n:count} parameters are not shown, as they might be private. report.params adds them.",
        count,
    )


def _origin(origin: Origin, words: Wording) -> str:
    lines = [short_name(origin.location, 400)]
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
        f"{short_name(name, 60)} = {shortened(value, 100)}"
        for name, value in list(items.items())[:_MOST_ITEMS]
    ]
    if len(items) > _MOST_ITEMS:
        pairs.append(words.say("{more:count} more in report.json", more=len(items) - _MOST_ITEMS))
    return " · ".join(pairs)
