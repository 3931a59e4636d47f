"""What a document says and draws of a model that puts each case in one of several classes."""

from collections import Counter, defaultdict

from reportgen.rendering.cells import (
    bare_cell,
    count_figure,
    figure_cell,
    key_figure,
    named_row,
    text_cell,
    with_champion,
)
from reportgen.rendering.charts.chart import Chart
from reportgen.rendering.charts.curves import has_both_classes, precision_recall_chart, prevalence_of
from reportgen.rendering.charts.plot import LARGE
from reportgen.rendering.document import Cell, ClassMatrix, KeyFigure, Row, Section, Shade, Table
from reportgen.rendering.sections.first_page import Highlights
from reportgen.rendering.sections.metric_tables import averages_table, baselines, measures_table, without_own
from reportgen.rendering.tasks.multiclass_abstaining import (
    abstaining,
    abstaining_highlights,
    abstaining_sentence,
)
from reportgen.rendering.tasks.task_view import CLASSIFIER_CHAMPION_METRICS, TaskView
from reportgen.rendering.words.error_words import WRONG_ANSWERS
from reportgen.rendering.words.scaled_counts import ScaledCounts, scaled_counts
from reportgen.rendering.words.user_text import short_name
from reportgen.rendering.words.wording import CalibrationWords, Wording
from reportgen.report.figures import Contrast
from reportgen.report.judgements import (
    against_champion,
    classes_to_judge,
    figures_at,
    value_of,
    weakest_classes,
)
from reportgen.report.model import Multiclass
from reportgen.resources import translatable as _

_MOST_CLASSES = 20
_MOST_AT_THRESHOLDS = 4
_MOST_THRESHOLDS = 6
_MOST_NAMED = 6
_MOST_WITH_SHARES = 12
_MOST_WHOLE = 20
_MOST_CONFUSED = 11
_DIGITS_ACROSS = 100
_PLAIN_NAMES = {
    "recall": _("Share of {cases} recognised"),
    "precision": _("Share of answers that are right"),
    "recall_macro": _("Share recognised, averaged over classes"),
    "f1_macro": _("Balance of errors, averaged over classes (F1)"),
    "answered_rate": _("Share of {cases} that the model answers"),
    "accuracy_answered": _("Share of its answers that are right"),
}


def _outcome_sentence(words: Wording) -> str:
    if words.report.settings.abstain_below:
        return abstaining_sentence(words)
    counted = _page_one_counts(words)
    right, wrong = counted.shown(words, *counted.models[0])
    sentence = _("{of_all}, the model puts {wrong} in the wrong class and {right} in the right one.")
    return words.say(sentence, of_all=counted.of_all(words), right=right, wrong=wrong)


def _highlights(words: Wording) -> Highlights:
    if words.report.settings.abstain_below:
        return abstaining_highlights(words)
    say, report, counted = words.say, words.report, _page_one_counts(words)
    right = count_figure(say("Right answers"), "", counted, 0, "accuracy", words)
    wrong = count_figure(say("Wrong answers"), "", counted, 1, "accuracy", words)
    lead = say(
        "{of_all}, each put in one of {classes:count} classes:",
        of_all=counted.of_all(words),
        classes=len(report.data.classes),
    )
    return Highlights(
        lead, [right, wrong, _weakest(words)], [_commonest(words)], plain_risk=_plain_risk(words)
    )


def _plain_risk(words: Wording) -> str:
    if not (names := classes_to_judge(words.report)):
        return ""
    recall = value_of(words.report.candidate.classes[names[0]].overall, "recall") or 0.0
    sentence = _("It puts {share} of the “{name}” {cases} in the wrong class.")
    return words.say(
        sentence, share=words.share(1 - recall), name=short_name(names[0], 28), cases=words.cases
    )


def _page_one_counts(words: Wording) -> ScaledCounts:
    """Count the right and wrong answers, for this model and then for the champion."""
    cells = words.report.multiclass.confusions if words.report.multiclass else ()
    right = sum(cell.count for cell in cells if cell.actual == cell.predicted)
    wrong = sum(cell.count for cell in cells if cell.actual != cell.predicted)
    models = [[(right, wrong)]]
    if (contrast := against_champion(words.report, "accuracy", None)) and contrast.theirs is not None:
        models.append([(contrast.theirs * (right + wrong), (1 - contrast.theirs) * (right + wrong))])
    return scaled_counts(models, words)


def _weakest(words: Wording) -> KeyFigure:
    report = words.report
    if not (names := classes_to_judge(report)):
        return key_figure("recall_macro", words)
    recall = value_of(report.candidate.classes[names[0]].overall, "recall")
    title = words.say("Recognised in the weakest class, “{name}”", name=short_name(names[0], 20))
    figure = KeyFigure(title, words.figure("recall", recall))
    if not (comparison := report.comparison):
        return figure
    sides = (
        side.classes.get(names[0]) for side in (report.candidate, comparison.champion, comparison.difference)
    )
    contrast = Contrast.paired(words.definition("recall"), *(side.overall if side else {} for side in sides))
    if contrast.theirs is None:
        return figure
    return with_champion(figure, words.figure("recall", contrast.theirs), contrast, words)


def _mistakes(words: Wording) -> list[tuple[str, str, float]]:
    """Return the true class, the answer and the count of each kind of mistake, commonest first."""
    names = (*words.report.data.classes, words.say("Invalid answer"))
    cells = words.report.multiclass.confusions if words.report.multiclass else ()
    wrong = (cell for cell in cells if cell.actual != cell.predicted)
    return [(names[cell.actual], names[cell.predicted], cell.count) for cell in wrong]


def _commonest(words: Wording) -> str:
    """Name the commonest mistakes without their counts, which are not scaled like the rest of page 1."""
    sentence = _("“{actual}” taken for “{predicted}”")
    named = [
        words.say(sentence, actual=short_name(actual, 28), predicted=short_name(predicted, 28))
        for actual, predicted, _count in _mistakes(words)[:2]
    ]
    if not named:
        return ""
    return words.say("The commonest mistakes: {mistakes}.", mistakes=words.language.listed(named))


def _counted_mistakes(words: Wording) -> str:
    if not (mistakes := _mistakes(words)):
        return words.say("The model made no mistake on the test data.")
    commonest = [
        words.say_counted(
            "“{actual}” taken for “{predicted}” (once)",
            "“{actual}” taken for “{predicted}” ({count} times)",
            1 if count == 1 else 2,
            actual=short_name(actual, 28),
            predicted=short_name(predicted, 28),
            count=words.count(count),
        )
        for actual, predicted, count in mistakes[:3]
    ]
    return words.say(
        "Mistakes in the test: {total}, most often {commonest}.",
        total=words.count(sum(count for _actual, _predicted, count in mistakes)),
        commonest=words.language.listed(commonest),
    )


def _errors(words: Wording) -> Section:
    multiclass = words.report.multiclass
    assert multiclass is not None
    return Section.of(
        words.say("Errors"),
        words.sentences(_counted_mistakes(words), _page_one_counts(words).note(words)),
        _curves(multiclass, words),
        _confusion_matrix(multiclass, words),
        _by_class(words),
    )


def _appendix_parts(words: Wording) -> list[Table | None]:
    say = words.say
    whole = {
        key: estimate
        for key, estimate in without_own(words.figures, words).items()
        if not words.definition(key).average
    }
    title = say("Every measure, beside baselines that need no model")
    note = say("Macro counts every class alike, weighted counts each by its size, and micro pools all cases.")
    return [
        measures_table(title, words, {say("This model"): whole}, baselines(words)),
        averages_table(say("Averages over the classes"), note, words),
        _at_thresholds(words),
    ]


def _by_class(words: Wording) -> Table:
    report, say = words.report, words.say
    names, judged = weakest_classes(report), classes_to_judge(report)
    keys = ["recall", "precision", "f1", *(["average_precision"] if report.data.scale else [])]
    rows = []
    for name in names[:_MOST_CLASSES]:
        figures = report.candidate.classes[name].overall
        cells = [figure_cell(words, key, figures.get(key)) for key in keys]
        rows.append(
            named_row(
                short_name(name, 32),
                bare_cell(words, "rows", figures.get("positives")),
                *cells,
                detail="" if name in judged else say("too few to judge"),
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
    columns = full_names = [short_name(label) for label in labels]
    if numbered:
        columns = [str(number) for number in range(1, len(labels) + 1)]
        full_names = [f"{number}. {short_name(label, 20)}" for number, label in enumerate(labels, 1)]
    others = [say("Others")] if pooled else []
    rows = [
        named_row(name, *(square(row, column) for column in range(across)), Cell(words.count(actual[row])))
        for row, name in enumerate(full_names + others)
    ]
    if not as_shares:
        rows.append(named_row(say("Total"), *(Cell(words.count(n)) for n in (*predicted, sum(actual)))))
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
        name="confusion_matrix",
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


MULTICLASS = TaskView(
    run_metrics=("balanced_accuracy", "precision_macro", "recall_macro", "f1_macro", "roc_auc_macro"),
    headline_metrics=("recall_macro", "precision_macro", "f1_macro", "accuracy"),
    key_metrics=("recall_macro", "f1_macro", "accuracy"),
    group_metrics=("accuracy", "recall_macro", "answered_rate", "accuracy_answered"),
    errors=(WRONG_ANSWERS,),
    champion_metrics=(
        "recall_macro",
        "accuracy",
        "answered_rate",
        "accuracy_answered",
        *CLASSIFIER_CHAMPION_METRICS,
    ),
    glossary_metrics=("prevalence", "tp", "fp", "fn", "tn"),
    plain_names=_PLAIN_NAMES,
    baselines=("majority",),
    baseline_meaning=_("The line is what always answering the commonest class would give."),
    calibration=CalibrationWords(
        totals=_("In all, the scores promise {expected} right answers, and there were {observed}."),
        axis=_("Chance given to the chosen class"),
    ),
    cases=lambda words: words.say(
        "{rows:count}, in {classes:count} classes",
        rows=words.value("rows"),
        classes=len(words.report.data.classes),
    ),
    outcome=_outcome_sentence,
    truth=lambda words: words.say(
        "The right answer for a case is its class in “{column}”.",
        column=words.label_column,
    ),
    output=Wording.score_scale,
    no_weak_group=lambda words: words.say(
        "No group is shown to get clearly more wrong answers than the rest."
    ),
    highlights=_highlights,
    sections=lambda words: {"abstaining": abstaining(words), "errors": _errors(words)},
    appendix_parts=_appendix_parts,
)
