"""The section that shows the metrics which the team defined itself."""

from collections.abc import Iterator, Mapping, Sequence

from reportgen.rendering.cells import figure_cell, named_row, text_cell
from reportgen.rendering.document import Section, Table
from reportgen.rendering.words.user_text import short_name, shortened
from reportgen.rendering.words.wording import UNDEFINED, Wording
from reportgen.report.figures import Estimate, Figures
from reportgen.report.judgements import figures_at, value_of
from reportgen.report.model import FEWEST_CASES
from reportgen.resources import translatable as _
from reportgen.stats.widening import WIDENED

_MOST_COLUMNS, _MOST_CLASSES = 4, 20
_DIRECTIONS = {"higher": _("Higher"), "lower": _("Lower")}


def own_measures(words: Wording) -> Section | None:
    report, say = words.report, words.say
    if not (own := {each.key for each in report.own_measures}):
        return None
    whole = [key for key in words.in_table_order(words.figures) if words.definition(key).base_key in own]
    by_class = [each.key for each in report.own_measures if each.key not in whole and not each.averaged]
    return Section.of(
        say("The team's own measures"),
        say("The team defined these measures itself. The glossary says what each one means."),
        _overall(whole, words),
        *_by_dataset([key for key in whole if not words.definition(key).is_total], words),
        *_by_class(by_class, words),
    )


def _overall(keys: Sequence[str], words: Wording) -> Table:
    say, rows, remarks = words.say, [], []
    for key in keys:
        metric, found = words.definition(key), words.figures[key]
        better = say(_DIRECTIONS[metric.better]) if metric.better else UNDEFINED
        cells = text_cell(shortened(metric.formula, 80)), text_cell(better), figure_cell(words, key, found)
        rows.append(named_row(words.metric(key), *cells))
        remarks.append(_remark(key, found, words))
    head = [say("Measure"), say("Worked out as"), say("Better when"), say("This model")]
    note = words.sentences(say("Small figures are 95% intervals."), *remarks)
    return Table(say("On the test data"), head, rows, note, inline=True)


def _remark(key: str, found: Estimate, words: Wording) -> str:
    # A widened interval has its mark, which the table's note explains.
    if found.value is None or found.note is None or found.note == WIDENED:
        return ""
    sentence = (
        _("“{metric}” has no interval, because {why}.")
        if found.low is None
        else _("The interval of “{metric}” is wider because {why}.")
    )
    return words.say(sentence, metric=words.metric(key), why=words.note(found.note))


def _by_dataset(keys: Sequence[str], words: Wording) -> Iterator[Table]:
    report, say = words.report, words.say
    sets = {each.name: figures_at(each.results, report.operating) for each in report.datasets}
    known = [key for key in keys if any(value_of(figures, key) is not None for figures in sets.values())]
    return _tables(say("On the other data sets"), say("Data set"), sets, known, "", words)


def _by_class(keys: Sequence[str], words: Wording) -> Iterator[Table]:
    """Show the metrics that each class has against the rest, for the largest classes."""
    report, say, classes = words.report, words.say, words.report.candidate.classes
    sizes = {name: value_of(each.overall, "positives") or 0.0 for name, each in classes.items()}
    shown = sorted((name for name in classes if sizes[name] >= FEWEST_CASES), key=lambda name: -sizes[name])
    rows = {name: figures_at(classes[name], report.operating) for name in shown[:_MOST_CLASSES]}
    note = say("metrics.csv has the rest.") if len(rows) < len(classes) else ""
    if report.multilabel:
        return _tables(say("For each label"), say("Label"), rows, keys, note, words)
    return _tables(say("For each class against the rest"), say("Class"), rows, keys, note, words)


def _tables(
    title: str, heading: str, rows: Mapping[str, Figures], keys: Sequence[str], note: str, words: Wording
) -> Iterator[Table]:
    """Yield a column for each metric, in as many tables as it takes to fit the page."""
    for start in range(0, len(keys), _MOST_COLUMNS):
        some = keys[start : start + _MOST_COLUMNS]
        lines = [
            named_row(short_name(name, 32), *(figure_cell(words, key, figures.get(key)) for key in some))
            for name, figures in rows.items()
        ]
        head = [heading, *map(words.metric, some)]
        yield Table("" if start else title, head, lines, note, inline=len(some) <= 2)
