"""A binary model's errors: its precision-recall curve and its confusion matrix."""

from reportgen.rendering.cells import named_row
from reportgen.rendering.charts.chart import Chart
from reportgen.rendering.charts.curves import has_both_classes, precision_recall_chart, prevalence_of
from reportgen.rendering.charts.plot import LARGE
from reportgen.rendering.document import Cell, Columns, Section, Table, not_empty
from reportgen.rendering.sections.findings_and_data import lines_of_findings
from reportgen.rendering.tasks.binary.first_page import scaling_note
from reportgen.rendering.tasks.binary.threshold_charts import marked_points
from reportgen.rendering.tasks.binary.thresholds import projection_table
from reportgen.rendering.words.wording import Wording
from reportgen.report.model import Curve, Enclosure

_MOST_CROSSINGS = 3
_RATES = {
    "general": ("recall", "precision", "fpr", "flag_rate", "f1"),
    "clinical": ("recall", "specificity", "precision", "npv", "lr_positive", "lr_negative"),
}


def errors(words: Wording) -> Section:
    say, curve = words.say, words.report.curve
    terms = say("A miss is a positive that is not flagged; a false alarm is a negative that is.")
    chart = _precision_recall(curve, words) if curve and has_both_classes(curve) else None
    counts = None if words.value("tp") is None else Columns([_matrix(words)], not_empty(_rates_table(words)))
    # After findings of this length the large chart would not fit their page, and would leave it half empty.
    in_order = (counts, chart) if 7 < lines_of_findings(words) < 20 else (chart, counts)
    projection = None if words.report.data.scale else projection_table(words)
    return Section.of(
        say("Errors"), words.sentences(_rates(words), terms, scaling_note(words)), *in_order, projection
    )


def _rates(words: Wording) -> str:
    precision, recall = words.value("precision"), words.value("recall")
    if precision is None or recall is None:
        return ""
    return words.say(
        "The model catches {recall:share} of {positives} (its recall), and {precision:share} of its flags "
        "are right (its precision).",
        recall=recall,
        precision=precision,
        positives=words.positives,
    )


def _matrix(words: Wording) -> Table:
    say, count = words.say, words.count
    tp, fp, fn, tn = (words.value(key) or 0.0 for key in ("tp", "fp", "fn", "tn"))
    positives = [Cell(count(tp), say("caught"), shade="right"), Cell(count(fn), say("missed"), shade="often")]
    negatives = [
        Cell(count(fp), say("false alarms"), shade="often"),
        Cell(count(tn), say("rightly cleared"), shade="right"),
    ]
    rows = [
        named_row(say("Positive"), *positives, Cell(count(tp + fn))),
        named_row(say("Negative"), *negatives, Cell(count(fp + tn))),
        named_row(say("Total"), *(Cell(count(total)) for total in (tp + fp, fn + tn, tp + fp + fn + tn))),
    ]
    title = say(
        "Confusion matrix: {misses} missed and {alarms} flagged by mistake",
        misses=count(fn),
        alarms=count(fp),
    )
    return Table(
        title,
        [say("Truth"), say("Flagged"), say("Cleared"), say("Total")],
        rows,
        kind="confusion",
        name="confusion_matrix",
    )


def _rates_table(words: Wording) -> Table:
    keys = [key for key in _RATES[words.report.settings.report.terms] if words.value(key) is not None]
    rows = [
        named_row(words.metric(key), Cell(words.shown(key)), Cell(words.interval(key, words.figures[key])))
        for key in keys
    ]
    head = [words.say("Measure"), words.say("Result"), words.say("95% interval")]
    return Table(words.say("The same counts as rates"), head, rows, name="rates")


def _precision_recall(curve: Curve, words: Wording) -> Chart:
    say, comparison = words.say, words.report.comparison
    curves = [(say("This model"), curve)]
    title = say(
        "Average precision is {value}, where chance gives {chance}",
        value=words.shown("average_precision"),
        chance=words.figure("average_precision", prevalence_of(curve)),
    )
    points = marked_points(words.report, "recall", "precision")
    notes = [say("Each point on the curve is a threshold; towards the top right is better.")]
    notes.append(say("The solid dot is the operating threshold.") if points and words.operating else "")
    if comparison and comparison.curve and comparison.enclosure:
        curves.append((words.champion, comparison.curve))
        title = _enclosure(comparison.enclosure, words)
        notes.append(say("Gaps in precision of less than one percentage point count as ties."))
    return precision_recall_chart(title, curves, words, LARGE, points, words.sentences(*notes))


def _enclosure(enclosure: Enclosure, words: Wording) -> str:
    say, crossings, ahead = words.say, enclosure.crossings, enclosure.leader == "candidate"
    if enclosure.leader == "same":
        return say("The two precision-recall curves lie on top of each other")
    if not crossings and ahead:
        return say("At every recall, this model is at least as precise as the current one")
    if not crossings:
        return say("At every recall, the current model is at least as precise as this one")
    if len(crossings) > _MOST_CROSSINGS:
        return say(
            "Neither model leads throughout: the curves cross {times:count} times from recall {first} "
            "to {last}",
            times=len(crossings),
            first=words.share(crossings[0], 0),
            last=words.share(crossings[-1], 0),
        )
    recalls = words.language.listed([words.share(recall, 0) for recall in crossings])
    if ahead:
        return say(
            "This model leads at low recall; the curves cross at a recall of {recalls}", recalls=recalls
        )
    return say(
        "The current model leads at low recall; the curves cross at a recall of {recalls}", recalls=recalls
    )
