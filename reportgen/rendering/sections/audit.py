"""The appendix that says what the report rests on, how to make it again, and what its terms mean."""

from collections.abc import Collection, Iterator, Mapping
from io import StringIO
from itertools import islice
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.representer import SafeRepresenter

from reportgen.rendering.document import Entries, Entry, Heading, Part, Section, Text, not_empty
from reportgen.rendering.sections.first_page import full_signing_record, headed
from reportgen.rendering.sections.metric_tables import glossary_entry, is_worth_showing
from reportgen.rendering.sections.signing import Signing
from reportgen.rendering.words.user_text import short_name, shortened
from reportgen.rendering.words.wording import UNDEFINED, Wording
from reportgen.report.methods import methods_in
from reportgen.report.model import Origin, Report, Run
from reportgen.report.model_run import model_run
from reportgen.resources import translatable as _
from reportgen.settings.criteria import PSI

_ORIGIN_NAMES = {
    "model": _("Model"),
    "test": _("Test data"),
    "labels": _("Labels"),
    "tuning": _("Tuning data"),
    "champion": _("Current model"),
}
_MOST_ITEMS = 60
_LONGEST_SETTINGS = 12_000


def audit(words: Wording, signing: Signing) -> Section:
    say, methods = words.say, map(words.language.translations.gettext, methods_in(words.report).values())
    record = headed(say("Sign-off record"), full_signing_record(signing))
    return Section.of(
        say("Methods and audit"),
        say(
            "This report says whether the criteria are met. It approves nothing, and claims compliance with "
            "no regulation."
        ),
        *record,
        Text(say("This is a record of decisions, not proof of identity."), "note") if record else None,
        *headed(say("Methods"), Entries([Entry("", method) for method in methods], "bullets")),
        *headed(say("Sources"), Entries([Entry(*fact) for fact in _facts(words)])),
        *_how_to_reproduce(words),
    )


def _how_to_reproduce(words: Wording) -> list[Part]:
    say, report, test = words.say, words.report, words.report.data.origins.get("test")
    if report.kind != "signoff" or report.data.task is None:
        how = say("These settings were used. To check the report against its sources, run:")
        command = "reportgen verify DIR --recompute"
    elif report.settings.data.source or (test and test.sha256):
        how = say("Save the settings below as settings.yaml, beside the files that they name, and run:")
        command = "reportgen run -c settings.yaml"
    else:
        how = say("Save the settings below as settings.yaml, and give the same table to:")
        command = 'reportgen.evaluate(table, "settings.yaml")'
    settings, is_cut = _printed_settings(report, words.language.code)
    return not_empty(
        Heading(say("To reproduce this report")),
        Text(how, "lead", command),
        Text(settings, "code"),
        Text(say("The settings are cut short here. report.json has them whole."), "note") if is_cut else None,
    )


def _facts(words: Wording) -> Iterator[tuple[str, str]]:
    report, data, say = words.report, words.report.data, words.say
    for role, origin in data.origins.items():
        yield say(_ORIGIN_NAMES[role]), _origin(origin, words)
    for dataset in report.datasets:
        own = (
            _origin(dataset.origin, words)
            if dataset.origin
            else say("Rows of the same table as the test data")
        )
        yield say("Data set “{name}”", name=short_name(dataset.name, 24)), own
    if run := model_run(report):
        yield from _run(run, words)
    if report.ranking and (note := withheld_parameters(words)):
        yield say("Withheld"), note
    ranked = report.ranking.runs[:_MOST_ITEMS] if report.ranking else ()
    for each in ranked:
        yield words.run_names[each.name], f"{short_name(each.source or '', 200)} SHA-256 {each.sha256[:16]}…"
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
    for label, items in ((say("Run metrics"), metrics), (say("Run tags"), run.tags)):
        if items:
            yield label, _pairs(items, words)


def _pairs(items: Mapping[str, str], words: Wording) -> str:
    pairs = [
        f"{short_name(name, 60)} = {shortened(value, 100)}"
        for name, value in list(items.items())[:_MOST_ITEMS]
    ]
    if len(items) > _MOST_ITEMS:
        pairs.append(words.more_in_json(len(items) - _MOST_ITEMS))
    return " · ".join(pairs)


def glossary(words: Wording, metrics: Collection[str] | None = None) -> Section:
    """Explain the document's own terms and these metrics, or else all the metrics that the report has."""
    report, say = words.report, words.say
    if metrics is None:
        columns = [report.candidate.overall, *report.candidate.at.values()]
        metrics = [key for figures in columns for key in figures if is_worth_showing(key, words)]
        metrics += [*words.task.glossary_metrics, *[PSI] * bool(report.datasets)]
    used = map(words.definition, dict.fromkeys(words.definition(key).base_key for key in metrics))
    interval = say("The range in which the true figure is likely to lie, as the test data is only a sample.")
    terms = [Entry(say("95% interval"), interval, term="interval")]
    if report.data.scale:
        score = say("The number that the model gives a case. Higher means more likely positive.")
        if words.flags_low_scores:
            score = say("The number that the model gives a case. Lower means more likely positive.")
        terms.append(Entry(say("Score"), score, term="score"))
    if report.gates:
        advisory = say("A criterion that is reported but does not count towards the verdict.")
        terms.append(Entry(say("Advisory"), advisory, term="advisory"))
    if report.comparison:
        champion = say("The model in use, which settings call the champion.")
        terms.append(Entry(say("Current model"), champion, term="champion"))
    terms += [glossary_entry(each, words) for each in used]
    return Section(say("Glossary"), [Entries(sorted(terms, key=lambda entry: entry.name.casefold()))])


class _WholeKeys(SafeRepresenter):
    """Quote every key that has a space, because ruamel.yaml may otherwise break the line inside it."""

    def represent_key(self, data: Any) -> Any:
        node = super().represent_key(data)
        if " " in str(data):
            node.style = "'"
        return node


def _printed_settings(report: Report, language: str) -> tuple[str, bool]:
    """Return the settings as YAML that the reader can save and run, and whether anything was left out."""
    # Text in other languages is left out, because it could need fonts that this document does not.
    others = report.settings.report.texts.keys() - {language}
    given = report.settings.model_dump(mode="json", exclude_defaults=True)
    for other in others:
        del given["report"]["texts"][other]
    # Long lists are cut, because thousands of column names would crowd out the settings that follow them.
    shown = _first_items(given) if len(str(given)) > _LONGEST_SETTINGS else given
    text = as_yaml(shown)
    return text[:_LONGEST_SETTINGS], bool(others) or shown != given or len(text) > _LONGEST_SETTINGS


def _first_items(value: object) -> object:
    if isinstance(value, dict):
        return {key: _first_items(each) for key, each in islice(value.items(), _MOST_ITEMS)}
    return value[:_MOST_ITEMS] if isinstance(value, list) else value


def as_yaml(settings: object) -> str:
    yaml, text = YAML(typ="safe", pure=True), StringIO()
    yaml.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    yaml.Representer, yaml.width = _WholeKeys, 100
    yaml.dump(settings, text)
    return text.getvalue()
