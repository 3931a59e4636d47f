"""A multilabel model's errors, label by label and worst first."""

from collections.abc import Sequence

from reportgen.rendering.exhibits import Cell, Row, Section, Table, bare_cell, figure_cell, text_cell
from reportgen.rendering.multilabel.label_charts import all_labels, sketch, weakest_curves
from reportgen.rendering.multilabel.outcome import base_note, weakest
from reportgen.rendering.words.user_text import short_name
from reportgen.rendering.words.wording import Wording
from reportgen.report.judgements import figures_at, value_of
from reportgen.report.label_judgements import labels_to_judge, weakest_labels
from reportgen.resources import translatable as _

_MOST_IN_BODY = 15
_MOST_IN_ALL = 200
_SOLVED_ON = {
    "tuning": _("Thresholds that were not fixed were solved for each label on the tuning data: {rule}."),
    "test": _("Thresholds that were not fixed were solved for each label on the test data: {rule}."),
}


def labels(words: Wording) -> Section:
    say, names = words.say, weakest_labels(words.report)
    lead = words.sentences(
        say("A case can have any number of labels, so each label is judged as a yes-or-no question."),
        weakest(words),
        base_note(words),
    )
    title, note = say("Every label, weakest first"), _reading(words)
    if len(names) > _MOST_IN_BODY:
        title = say(
            "The weakest {shown:count} of {total:count} labels", shown=_MOST_IN_BODY, total=len(names)
        )
        note = words.sentences(note, say("The appendix has the others."))
    table = _by_label(title, names[:_MOST_IN_BODY], note, words)
    return Section("labels", say("Errors by label"), lead, [all_labels(words), table, *weakest_curves(words)])


def other_labels(words: Wording) -> Table:
    names = weakest_labels(words.report)
    note = words.say(
        "The report shows {shown:count} of {total:count} labels; metrics.csv has all.",
        shown=_MOST_IN_ALL,
        total=len(names),
    )
    title = words.say("The other labels, weakest first")
    return _by_label(title, names[_MOST_IN_BODY:_MOST_IN_ALL], note * (len(names) > _MOST_IN_ALL), words)


def _reading(words: Wording) -> str:
    return words.sentences(
        words.say("Labels are ranked by F1, which is high only when recall and precision both are.")
        if "f1_micro" in words.figures
        else "",
        _how_solved(words),
        words.say("Small figures are 95% intervals."),
        words.say("A curve shows precision against recall, with a dot at the label's threshold.")
        if words.report.data.scale
        else "",
    )


def _how_solved(words: Wording) -> str:
    for threshold in words.report.thresholds:
        if threshold.name == words.report.operating and threshold.solved_on:
            return words.say(_SOLVED_ON[threshold.solved_on], rule=words.rule(threshold))
    return ""


def _by_label(title: str, names: Sequence[str], note: str, words: Wording) -> Table:
    say, report, judged = words.say, words.report, set(labels_to_judge(words.report))
    bare, rates = {"positives": say("Cases")}, ["average_precision", "roc_auc"]
    if "f1_micro" in words.figures:
        bare, rates = (
            {"tp": say("Caught"), "fn": say("Missed"), "fp": say("False alarms")},
            ["recall", "precision"],
        )
    if report.operating:
        bare = {"threshold": say("Threshold")} | bare
    rows = []
    for name in names:
        figures = figures_at(report.candidate.classes[name], report.operating)
        remark = say("too few to judge") if value_of(figures, "positives") else say("no case in the test")
        cells = [
            text_cell(short_name(name, 28), "" if name in judged else remark),
            *(bare_cell(words, key, figures.get(key)) for key in bare),
            *(
                bare_cell(words, key, None)
                if figures[key].value is None
                else figure_cell(words, key, figures[key])
                for key in rates
            ),
            *([Cell(sketch=sketch(name, words))] if report.data.scale else []),
        ]
        rows.append(Row(cells, "" if name in judged else "muted"))
    head = [
        say("Label"),
        *bare.values(),
        *map(words.metric, rates),
        *([say("Curve")] if report.data.scale else []),
    ]
    return Table(title, head, rows, note)
