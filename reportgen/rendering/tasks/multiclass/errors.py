"""A multiclass model's errors: which classes are mistaken for which, and how each fares."""

from collections import Counter, defaultdict

from reportgen.rendering.cells import (
    bare_cell,
    figure_cell,
    text_cell,
)
from reportgen.rendering.charts.chart import Chart
from reportgen.rendering.charts.curves import has_both_classes, precision_recall_chart, prevalence_of
from reportgen.rendering.charts.plot import LARGE
from reportgen.rendering.document import (
    Cell,
    ClassMatrix,
    Row,
    Section,
    Shade,
    Table,
)
from reportgen.rendering.sections.metric_tables import averages_table, baselines, measures_table
from reportgen.rendering.tasks.multiclass.first_page import commonest_confusions, scaling_note
from reportgen.rendering.words.user_text import short_name
from reportgen.rendering.words.wording import Wording
from reportgen.report.judgements import classes_to_judge, figures_at, value_of, weakest_classes
from reportgen.report.model import Multiclass

_MOST_CLASSES = 20
_MOST_AT_THRESHOLDS = 4
_MOST_THRESHOLDS = 6
_MOST_NAMED = 6
_MOST_WITH_SHARES = 12
_MOST_WHOLE = 20
_MOST_CONFUSED = 11
_DIGITS_ACROSS = 100


def errors(words: Wording) -> Section:
    multiclass = words.report.multiclass
    assert multiclass is not None
    mistakes = commonest_confusions(words, 3) or words.say("The model made no mistake on the test data.")
    return Section.of(
        words.say("Errors"),
        words.sentences(mistakes, scaling_note(words)),
        _curves(multiclass, words),
        _confusion_matrix(multiclass, words),
        _by_class(words),
    )


def appendix_parts(words: Wording) -> list[Table | None]:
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
    whole = {key: estimate for key, estimate in words.figures.items() if not words.definition(key).average}
    title = words.say("Every measure, beside baselines that need no model")
    return measures_table(title, words, {words.say("This model"): whole}, baselines(words))


def _confusion_matrix(multiclass: Multiclass, words: Wording) -> ClassMatrix:
    say, names = words.say, words.report.data.classes
    kept = _kept(multiclass, len(names))
    labels = [names[position] for position in kept]
    place = {position: row for row, position in enumerate(kept)}
    pooled = len(kept) < len(names)
    size = len(kept) + pooled
    # Answers that are not among the classes get a last column, but no row.
    invalid = (
        [say("Invalid answer")] if any(cell.predicted == len(names) for cell in multiclass.confusions) else []
    )
    place[len(names)], across = size, size + len(invalid)
    counts: dict[tuple[int, int], float] = defaultdict(float)
    for cell in multiclass.confusions:
        counts[place.get(cell.actual, len(kept)), place.get(cell.predicted, len(kept))] += cell.count
    actual = [sum(counts[row, column] for column in range(across)) for row in range(size)]
    predicted = [sum(counts[row, column] for row in range(size)) for column in range(across)]
    dense = across > _MOST_WITH_SHARES
    # With many columns there is no room for long counts, so the cells show shares.
    as_shares = across * len(words.count(max(*actual, *predicted))) > _DIGITS_ACROSS

    def square(row: int, column: int) -> Cell:
        if not (count := counts[row, column]):
            return Cell()
        share = count / actual[row]
        shade: Shade = "right" if row == column else "often" if share >= 0.05 else "wrong"
        if as_shares:
            return Cell(_whole_percent(share, words), shade=shade)
        shown = "" if dense else _whole_percent(share, words)
        # The cell of the pooled classes holds both right and wrong answers, so it is not shaded.
        return Cell(words.count(count), shown, shade="" if row == column == len(kept) else shade)

    numbered = any(short_name(label, 14 if size <= _MOST_NAMED else 4) != label for label in labels)
    columns = (
        [str(number + 1) for number in range(len(kept))]
        if numbered
        else [short_name(each) for each in labels]
    )
    full_names = (
        [f"{column}. {short_name(label, 20)}" for column, label in zip(columns, labels, strict=True)]
        if numbered
        else columns
    )
    others = [say("Others")] if pooled else []
    rows = [
        Row(
            [
                text_cell(name),
                *(square(row, column) for column in range(across)),
                Cell(words.count(actual[row])),
            ]
        )
        for row, name in enumerate(full_names + others)
    ]
    if not as_shares:
        rows.append(
            Row([text_cell(say("Total")), *(Cell(words.count(n)) for n in (*predicted, sum(actual)))])
        )
    right = sum(cell.count for cell in multiclass.confusions if cell.actual == cell.predicted)
    title = say(
        "Confusion matrix: {wrong} of {total} cases are put in the wrong class",
        wrong=words.count(sum(actual) - right),
        total=words.count(sum(actual)),
    )
    note = words.sentences(
        say("The diagonal is right. Shares are of the row; darker mistakes are 5% of it or more."),
        say("Columns are numbered as the rows are.") if numbered else None,
        say(
            "These are the {shown:count} most confused of {total:count} classes; report.json has all.",
            shown=len(kept),
            total=len(names),
        )
        if pooled
        else None,
    )
    answers = [say("As {name}", name=name) for name in full_names + others + invalid]
    return ClassMatrix(
        title,
        [say("True class"), *columns, *others, *invalid, say("Total")],
        rows,
        note,
        answers_heading=say("Model's answer"),
        full_head=[say("True class"), *answers, say("Total")],
    )


def _kept(multiclass: Multiclass, classes: int) -> list[int]:
    """Return the classes to show: all of them if they fit, or else those in the largest confusions."""
    if classes <= _MOST_WHOLE:
        return list(range(classes))
    by_size = sorted(multiclass.confusions, key=lambda cell: cell.actual == cell.predicted)
    involved = Counter(position for cell in by_size for position in (cell.actual, cell.predicted))
    return [position for position in involved if position < classes][:_MOST_CONFUSED]


def _whole_percent(share: float, words: Wording) -> str:
    if share < 0.005 or 0.995 <= share < 1:
        return f"<{words.share(0.01, 0)}" if share < 0.5 else f">{words.share(0.99, 0)}"
    return words.share(round(share, 2), 0)
