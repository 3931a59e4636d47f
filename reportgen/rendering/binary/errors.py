"""A binary model's errors: the precision-recall curve, and the confusion matrix where it operates."""

from reportgen.rendering.binary.outcome import base_note
from reportgen.rendering.binary.thresholds import projection_table
from reportgen.rendering.charts.chart import Chart
from reportgen.rendering.charts.curves import has_both_classes, precision_recall_chart, prevalence_of
from reportgen.rendering.charts.plot import LARGE
from reportgen.rendering.exhibits import Cell, Row, Table, text_cell
from reportgen.rendering.sections.marked_thresholds import marked_points
from reportgen.rendering.words.wording import Wording
from reportgen.report.model import Curve, Enclosure
from reportgen.resources import translatable as _

_MOST_CROSSINGS = 3
_RATES = {
    "general": ("recall", "precision", "fpr", "flag_rate", "f1"),
    "clinical": ("recall", "specificity", "precision", "npv", "lr_positive", "lr_negative"),
}


def errors(words: Wording) -> dict[str, object]:
    say, curve = words.say, words.report.curve
    terms = say("A miss is a positive that is not flagged; a false alarm is a negative that is.")
    return {
        "lead": words.sentences(_rates(words), terms, base_note(words)),
        "chart": _precision_recall(curve, words) if curve and has_both_classes(curve) else None,
        "matrix": _matrix(words),
        "rates": _rates_table(words),
        "projection": None if words.report.data.scale else projection_table(words),
    }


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


def _matrix(words: Wording) -> dict[str, object] | None:
    if words.value("tp") is None:
        return None
    tp, fp, fn, tn = (words.value(key) or 0.0 for key in ("tp", "fp", "fn", "tn"))
    counts = {"tp": tp, "fp": fp, "fn": fn, "tn": tn, "all": tp + fp + fn + tn}
    counts |= {"positives": tp + fn, "negatives": fp + tn, "flagged": tp + fp, "cleared": fn + tn}
    sentence = _("Confusion matrix: {misses} missed and {alarms} flagged by mistake")
    title = words.say(sentence, misses=words.count(fn), alarms=words.count(fp))
    return {"title": title, "counts": {key: words.count(count) for key, count in counts.items()}}


def _rates_table(words: Wording) -> Table:
    keys = [key for key in _RATES[words.report.settings.report.terms] if words.value(key) is not None]
    rows = [
        Row(
            [
                text_cell(words.metric(key)),
                Cell(words.shown(key)),
                Cell(words.interval(key, words.figures[key])),
            ]
        )
        for key in keys
    ]
    head = [words.say("Measure"), words.say("Result"), words.say("95% interval")]
    return Table(words.say("The same counts as rates"), head, rows)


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
