"""A multilabel model's errors: label by label, against the champion, and over all labels."""

from collections.abc import Sequence
from dataclasses import replace

from reportgen.rendering.cells import (
    bare_cell,
    figure_cell,
    reading_cell,
    text_cell,
)
from reportgen.rendering.document import (
    Cell,
    Row,
    Section,
    Table,
)
from reportgen.rendering.sections.champion import contrasts_table
from reportgen.rendering.sections.metric_tables import averages_table, baselines, measures_table
from reportgen.rendering.tasks.multilabel.first_page import scaling_note, weakest
from reportgen.rendering.tasks.multilabel.label_charts import all_labels, sketch, weakest_curves
from reportgen.rendering.words.user_text import short_name
from reportgen.rendering.words.wording import Wording
from reportgen.report.figures import Estimate
from reportgen.report.judgements import (
    figures_at,
    labels_against_champion,
    labels_to_judge,
    value_of,
    weakest_labels,
)
from reportgen.resources import translatable as _

_MOST_IN_BODY = 15
_MOST_IN_ALL = 200
_MOST_AGAINST_CHAMPION = 10
_MOST_THRESHOLDS = 5
_AT_THRESHOLDS = ("recall_micro", "precision_micro", "f1_micro", "f1_macro", "hamming_loss", "exact_match")
_SOLVED_ON = {
    "tuning": _("Thresholds that were not fixed were solved for each label on the tuning data: {rule}."),
    "test": _("Thresholds that were not fixed were solved for each label on the test data: {rule}."),
}


def errors(words: Wording) -> Section:
    say, names = words.say, weakest_labels(words.report)
    lead = words.sentences(
        say("A case can have any number of labels, so each label is judged as a yes-or-no question."),
        weakest(words),
        scaling_note(words),
    )
    title, note = say("Every label, weakest first"), _reading(words)
    if len(names) > _MOST_IN_BODY:
        title = say(
            "The weakest {shown:count} of {total:count} labels", shown=_MOST_IN_BODY, total=len(names)
        )
        note = words.sentences(note, say("The appendix has the others."))
    table = _by_label(title, names[:_MOST_IN_BODY], note, words)
    return Section.of(say("Errors by label"), lead, all_labels(words), table, *weakest_curves(words))


def _other_labels(words: Wording) -> Table:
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


def champion_parts(words: Wording) -> list[Table]:
    say = words.say
    for key in ("f1", "average_precision"):
        if changes := labels_against_champion(words.report, key):
            break
    else:
        return []
    readings, shown = [each.reading for each in changes], changes[:_MOST_AGAINST_CHAMPION]
    title = say(
        "{metric} is clearly better for {better:count} of {total:count} labels, and clearly worse for "
        "{worse:count}",
        metric=words.metric(key),
        better=readings.count("better"),
        worse=readings.count("worse"),
        total=len(changes),
    )
    note = words.sentences(
        say("Labels with too few cases are left out.") * (len(changes) < len(words.report.data.classes)),
        say("These are the {shown:count} that fared worst.", shown=len(shown)) * (len(shown) < len(changes)),
        say("Among many labels some differ by luck. The readings allow for that, and the intervals do not."),
    )
    names = (say("Label"), [short_name(each.label, 28) for each in shown])
    table = contrasts_table(title, [each.contrast for each in shown], words, note, names)
    unclear = reading_cell(words, shown[0].contrast._replace(difference=Estimate()))
    rows = [
        Row([*row.cells[:-1], unclear]) if each.reading == "unclear" else row
        for row, each in zip(table.rows, shown, strict=True)
    ]
    return [replace(table, rows=rows)]


def appendix_parts(words: Wording) -> list[Table | None]:
    say = words.say
    whole = {
        key: found for key, found in words.figures.items() if words.definition(key).tasks == ("multilabel",)
    }
    note = say("Macro counts every label alike. Micro pools them, so common labels count for more.")
    return [
        averages_table(say("Averages over the labels"), note, words),
        measures_table(say("All labels together"), words, {say("This model"): whole}, baselines(words)),
        _at_thresholds(words),
        _other_labels(words),
    ]


def _at_thresholds(words: Wording) -> Table | None:
    if len(at := words.report.candidate.at) < 2:
        return None
    names = sorted(at, key=lambda name: name != words.report.operating)[:_MOST_THRESHOLDS]
    columns = {words.threshold(name, 14): {key: at[name][key] for key in _AT_THRESHOLDS} for name in names}
    note = words.say("metrics.csv has the other thresholds.") if len(names) < len(at) else ""
    return measures_table(words.say("All labels together, at each threshold"), words, columns, {}, note)
