"""Tables of whatever metrics the Report holds, in the registry's order."""

from collections.abc import Collection, Mapping

from reportgen.rendering.cells import bare_cell, figure_cell, named_row
from reportgen.rendering.document import Cell, Entry, Table
from reportgen.rendering.words.wording import Wording
from reportgen.report.figures import Figures
from reportgen.report.judgements import value_of
from reportgen.resources import translatable as _
from reportgen.settings.grades import MEANINGS
from reportgen.settings.own_metrics import USUAL_MEANINGS
from reportgen.stats.metrics.metric_kinds import Metric
from reportgen.stats.metrics.registry import SHIPPED

_BASELINE_NAMES = {
    "random": _("Flagging at random"),
    "nothing": _("Flagging nothing"),
    "majority": _("Always the commonest class"),
}
_AVERAGE_NAMES = {"macro": _("Macro average"), "weighted": _("Weighted average"), "micro": _("Micro average")}


def baselines(words: Wording) -> dict[str, Figures]:
    found = words.report.baselines
    return {words.say(_BASELINE_NAMES[name]): figures for name, figures in found.items() if figures}


def is_worth_showing(key: str, words: Wording) -> bool:
    """Say whether a metric adds anything. With β at 1, F-beta only repeats F1."""
    return words.definition(key).base_key != "f_beta" or words.report.settings.beta != 1


def glossary_entry(metric: Metric, words: Wording) -> Entry:
    """Explain a metric. A meaning that the team wrote is plain text, and is shown as it stands."""
    is_ours = metric.meaning in (SHIPPED[metric.key].meaning, *USUAL_MEANINGS.values(), *MEANINGS.values())
    meaning = words.say(metric.meaning) if is_ours and metric.meaning else metric.meaning
    name = words.metric(metric.key) if words.report.grades else words.language.metric(metric)
    return Entry(str(name), meaning, detail=metric.formula, term=metric.key)


def without_own(figures: Figures, words: Wording) -> Figures:
    """Leave out the team's own metrics, which have a section to themselves."""
    own = {each.key for each in words.report.own_metrics}
    return {key: found for key, found in figures.items() if words.definition(key).base_key not in own}


def metrics_with_intervals(columns: Collection[Figures], words: Wording) -> list[str]:
    """Return the metrics that have an interval, and a value in at least one of the columns."""
    keys = {key: None for figures in columns for key in figures if value_of(figures, key) is not None}
    return words.in_table_order(
        key for key in keys if words.definition(key).has_interval and is_worth_showing(key, words)
    )


def measures_table(
    title: str, words: Wording, columns: Mapping[str, Figures], beside: Mapping[str, Figures], note: str = ""
) -> Table:
    """Return a row for each metric. The `columns` show intervals, and those `beside` them do not."""
    rows = []
    for key in metrics_with_intervals(columns.values(), words):
        cells = [figure_cell(words, key, figures.get(key)) for figures in columns.values()]
        cells += [bare_cell(words, key, each[key]) if key in each else Cell() for each in beside.values()]
        rows.append(named_row(words.metric(key), *cells))
    return Table(
        title,
        [words.say("Measure"), *columns, *beside],
        rows,
        note,
        inline=len(columns) <= 2,
        kind="measures",
    )


def averages_table(title: str, note: str, words: Wording) -> Table:
    """Return a row for each averaged metric, and a column for each kind of average that the report has."""
    found = {words.definition(key).average for key in words.figures}
    averages = {average: words.say(name) for average, name in _AVERAGE_NAMES.items() if average in found}
    keys = (
        words.definition(key).base_key
        for key in metrics_with_intervals([words.figures], words)
        if words.definition(key).average
    )
    rows = []
    for key in dict.fromkeys(keys):
        cells = [figure_cell(words, key, words.figures.get(f"{key}_{average}")) for average in averages]
        rows.append(named_row(words.metric(key), *cells))
    return Table(title, [words.say("Measure"), *averages.values()], rows, note, inline=True, kind="measures")
