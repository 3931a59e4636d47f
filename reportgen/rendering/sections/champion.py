"""The section that sets the model against the champion, on the same cases."""

from collections.abc import Sequence

from reportgen.rendering.cells import figure_cell, named_row, reading_cell, text_cell
from reportgen.rendering.document import Cell, Part, Section, Table
from reportgen.rendering.sections.metric_tables import metrics_with_intervals
from reportgen.rendering.words.summary import champion_conclusion
from reportgen.rendering.words.wording import Wording
from reportgen.report.figures import Contrast
from reportgen.report.judgements import figures_at, reading_of
from reportgen.report.model import Comparison
from reportgen.resources import translatable as _

_MOST_LOSSES = 12


def champion(words: Wording, task_parts: Sequence[Part | None]) -> Section | None:
    if (comparison := words.report.comparison) is None:
        return None
    return Section.of(
        words.say("Against the current model"),
        words.sentences(words.say("Both models were judged on the same cases."), champion_conclusion(words)),
        _differences(comparison, words),
        _group_losses(words),
        *task_parts,
    )


def _group_losses(words: Wording) -> Table:
    report, names, contrasts = words.report, [], []
    for one in report.slices:
        for group in (group for group in one.groups if group.loses_on):
            sides = (group.candidate, group.champion, group.difference)
            figures = [figures_at(each, report.operating) for each in sides if each]
            # A group's other errors stand beside its loss, which may be the price of a gain in one of them.
            # One grade is no such price for another.
            for key in dict.fromkeys([*group.loses_on, *(() if report.grades else one.errors)]):
                place = words.place(one.name, words.group(group))
                names.append(words.say("{measure}, in {place}", measure=words.metric(key), place=place))
                contrasts.append(Contrast.paired(words.definition(key), *figures))
    title = words.say("In these groups, one kind of error is clearly higher than with the current model")
    named = words.say("Measure"), names[:_MOST_LOSSES]
    return contrasts_table(title, contrasts[:_MOST_LOSSES], words, named=named)


def _differences(comparison: Comparison, words: Wording) -> Table:
    report, say = words.report, words.say
    old, difference = (
        figures_at(each, report.operating) for each in (comparison.champion, comparison.difference)
    )
    shown = {*words.task.champion_metrics, *(gate.metric for gate in report.gates)}
    keys = [
        key
        for key in metrics_with_intervals([difference], words)
        if (key in shown or key.removesuffix("_macro") in shown)
        and (words.definition(key).better or any(key == each.key for each in report.grades))
    ]
    contrasts = [Contrast.paired(words.definition(key), words.figures, old, difference) for key in keys]
    changes = [reading_of(contrast) for contrast in contrasts]
    title = say(
        _("Clearly better on {better:count} of {total:count} measures, clearly worse on {worse:count}")
        if "worse" in changes
        else _("Clearly better on {better:count} of {total:count} measures, clearly worse on none"),
        total=len(contrasts),
        better=changes.count("better"),
        worse=changes.count("worse"),
    )
    note = say("A change is clear when its 95% interval excludes zero. “pts” are percentage points.")
    return contrasts_table(title, contrasts, words, note)


def contrasts_table(
    title: str,
    contrasts: Sequence[Contrast],
    words: Wording,
    note: str = "",
    named: tuple[str, Sequence[str]] | None = None,
) -> Table:
    """Return a row for each contrast.

    `named` gives the first column's heading and cells, in place of the metrics' names.
    """
    say, rows = words.say, []
    heading, names = named or (say("Measure"), [words.metric(each.metric) for each in contrasts])
    for name, each in zip(names, contrasts, strict=True):
        sides = [Cell(words.figure(each.metric, value)) for value in (each.ours, each.theirs)]
        difference = figure_cell(words, each.metric, each.difference, signed=True)
        reading = reading_cell(words, each) if words.definition(each.metric).better else text_cell("")
        rows.append(named_row(name, *sides, difference, reading))
    head = [heading, say("This model"), say("Current model"), say("Difference"), say("Reading")]
    return Table(title, head, rows, note, inline=True)
