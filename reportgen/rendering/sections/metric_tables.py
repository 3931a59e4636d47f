"""Tables of whatever metrics the Report holds, in the catalogue's order."""

from collections.abc import Collection, Mapping

from reportgen.rendering.exhibits import Cell, Row, Table, bare_cell, figure_cell, text_cell
from reportgen.rendering.words.wording import Wording, in_catalogue_order
from reportgen.report.figures import Figures
from reportgen.report.judgements import value_of
from reportgen.resources import translatable as _
from reportgen.stats.catalogue import split_key

_BASELINE_NAMES = {
    "random": _("Flagging at random"),
    "nothing": _("Flagging nothing"),
    "majority": _("Always the commonest class"),
}
_AVERAGE_NAMES = {"macro": _("Macro average"), "weighted": _("Weighted average"), "micro": _("Micro average")}


def baselines(words: Wording) -> dict[str, Figures]:
    found = words.report.baselines
    return {words.say(_BASELINE_NAMES[name]): figures for name, figures in found.items() if figures}


def is_telling(key: str, words: Wording) -> bool:
    """With β at 1, F-beta only repeats F1."""
    return split_key(key)[0].key != "f_beta" or words.report.settings.beta != 1


def judging_keys(columns: Collection[Figures], words: Wording) -> list[str]:
    """The metrics that have an interval, and a value in one of the columns at least."""
    keys = {key: None for figures in columns for key in figures if value_of(figures, key) is not None}
    return in_catalogue_order(
        key for key in keys if split_key(key)[0].has_interval and is_telling(key, words)
    )


def measures_table(
    title: str, words: Wording, columns: Mapping[str, Figures], beside: Mapping[str, Figures], note: str = ""
) -> Table:
    """A row for each metric: the columns with intervals, and those `beside` them without."""
    rows = []
    for key in judging_keys(columns.values(), words):
        cells = [figure_cell(words, key, figures.get(key)) for figures in columns.values()]
        cells += [bare_cell(words, key, each[key]) if key in each else Cell() for each in beside.values()]
        rows.append(Row([text_cell(words.metric(key)), *cells]))
    return Table(title, [words.say("Measure"), *columns, *beside], rows, note, inline=len(columns) <= 2)


def averages_table(title: str, note: str, words: Wording) -> Table:
    """A row for each averaged metric, and a column for each kind of average that the report has."""
    found = {split_key(key)[1] for key in words.figures}
    averages = {average: words.say(name) for average, name in _AVERAGE_NAMES.items() if average in found}
    keys = (split_key(key)[0].key for key in judging_keys([words.figures], words) if split_key(key)[1])
    rows = []
    for key in dict.fromkeys(keys):
        cells = [figure_cell(words, key, words.figures.get(f"{key}_{average}")) for average in averages]
        rows.append(Row([text_cell(words.metric(key)), *cells]))
    return Table(title, [words.say("Measure"), *averages.values()], rows, note, inline=True)
