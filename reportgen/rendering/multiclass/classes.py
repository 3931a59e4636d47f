"""A multiclass model's errors: which classes are mistaken for which, and how each fares."""

from reportgen.rendering.charts.chart import Chart
from reportgen.rendering.charts.curves import has_both_classes, precision_recall_chart, prevalence_of
from reportgen.rendering.charts.plot import LARGE
from reportgen.rendering.exhibits import Row, Table, bare_cell, figure_cell, text_cell
from reportgen.rendering.multiclass.confusion_matrix import class_matrix
from reportgen.rendering.multiclass.outcome import base_note, commonest_confusions
from reportgen.rendering.sections.metric_tables import averages_table, baselines, measures_table
from reportgen.rendering.words.user_text import short_name
from reportgen.rendering.words.wording import Wording
from reportgen.report.judgements import classes_to_judge, figures_at, value_of, weakest_classes
from reportgen.report.model import Multiclass
from reportgen.stats.catalogue import split_key

_MOST_CLASSES = 20
_MOST_AT_THRESHOLDS = 4
_MOST_THRESHOLDS = 6


def classes(words: Wording) -> dict[str, object] | None:
    if (multiclass := words.report.multiclass) is None:
        return None
    return {
        "lead": words.sentences(
            commonest_confusions(words, 3) or words.say("The model made no mistake on the test data."),
            base_note(words),
        ),
        "matrix": class_matrix(multiclass, words),
        "table": _by_class(words),
        "chart": _curves(multiclass, words),
    }


def further(words: Wording) -> list[Table | None]:
    return [_measures(words), _averages(words), _at_thresholds(words)]


def _by_class(words: Wording) -> Table:
    report, say = words.report, words.say
    names, judged = weakest_classes(report), classes_to_judge(report)
    keys = ["recall", "precision", "f1", *(["average_precision"] if report.data.scale else [])]
    rows = []
    for name in names[:_MOST_CLASSES]:
        figures = report.candidate.classes[name].overall
        cells = [figure_cell(words, key, figures.get(key)) for key in keys]
        rows.append(
            Row(
                [
                    text_cell(short_name(name, 32), "" if name in judged else say("too few to judge")),
                    bare_cell(words, "rows", figures.get("positives")),
                    *cells,
                ]
            )
        )
    title = say("Each class has too few cases to judge it alone")
    if judged:
        recall = words.figure("recall", value_of(report.candidate.classes[judged[0]].overall, "recall"))
        title = say(
            "The weakest class is “{name}”, with {recall} recognised",
            name=short_name(judged[0], 32),
            recall=recall,
        )
    note = say("Each class is judged against all the others. Small figures are 95% intervals.")
    if len(names) > _MOST_CLASSES:
        note = words.sentences(note, _only_weakest(_MOST_CLASSES, words))
    return Table(title, [say("Class"), say("Cases"), *map(words.metric, keys)], rows, note, inline=True)


def _only_weakest(shown: int, words: Wording) -> str:
    return words.say(
        "These are the weakest {shown:count} of {total:count} classes; metrics.csv has all.",
        shown=shown,
        total=len(words.report.data.classes),
    )


def _curves(multiclass: Multiclass, words: Wording) -> Chart | None:
    say, results = words.say, words.report.candidate.classes
    areas = {
        name: value_of(results[name].overall, "average_precision") or 0.0
        for name, curve in multiclass.curves.items()
        if has_both_classes(curve)
    }
    if not (names := sorted(areas, key=areas.__getitem__)):
        return None
    curves = []
    for name in names:
        label, curve = short_name(name, 24), multiclass.curves[name]
        curves.append(
            (say("“{name}”, prevalence {share:share}", name=label, share=prevalence_of(curve)), curve)
        )
    title = say(
        "Class “{name}” is the hardest to tell from the rest: its average precision is {value}",
        name=short_name(names[0], 32),
        value=words.figure("average_precision", areas[names[0]]),
    )
    return precision_recall_chart(title, curves, words, (LARGE[0], 160))


def _at_thresholds(words: Wording) -> Table | None:
    report, say = words.report, words.say
    names = weakest_classes(report)[:_MOST_AT_THRESHOLDS]
    if not (thresholds := list(report.candidate.classes[names[0]].at)[:_MOST_THRESHOLDS]):
        return None
    rows = []
    for name in names:
        at = [figures_at(report.candidate.classes[name], threshold) for threshold in thresholds]
        for key in ("threshold", "recall", "precision"):
            label = text_cell(short_name(name, 32) if key == "threshold" else "")
            cells = [bare_cell(words, key, each.get(key)) for each in at]
            rows.append(Row([label, text_cell(words.metric(key)), *cells]))
    head = [say("Class"), say("Measure"), *(words.threshold(threshold, 14) for threshold in thresholds)]
    note = _only_weakest(len(names), words) if len(names) < len(report.data.classes) else ""
    return Table(say("If a class were flagged whenever its own score reached a threshold"), head, rows, note)


def _averages(words: Wording) -> Table:
    say = words.say
    note = say("Macro counts every class alike, weighted counts each by its size, and micro pools all cases.")
    return averages_table(say("Averages over the classes"), note, words)


def _measures(words: Wording) -> Table:
    whole = {key: estimate for key, estimate in words.figures.items() if not split_key(key)[1]}
    title = words.say("Every measure, beside baselines that need no model")
    return measures_table(title, words, {words.say("This model"): whole}, baselines(words))
