"""A binary model's errors: confusion matrices, the two curves, and every measure."""

from dataclasses import dataclass

from reportgen.rendering.binary.thresholds import projection_table
from reportgen.rendering.charts.curves import (
    along,
    from_zero,
    has_both_classes,
    precision_recall_chart,
    prevalence_of,
)
from reportgen.rendering.charts.plot import HALF, Axis, Plot
from reportgen.rendering.exhibits import Chart, Table
from reportgen.rendering.sections.marked_thresholds import marked, marked_points
from reportgen.rendering.sections.metric_tables import baselines, measures_table
from reportgen.rendering.words.user_text import short_name
from reportgen.rendering.words.wording import Wording
from reportgen.report.judgements import figures_at, value_of
from reportgen.report.model import Curve
from reportgen.stats import catalogue

_LONG_COUNT = 10**7


@dataclass(frozen=True)
class Matrix:
    name: str
    letter: str
    operating: bool
    counts: dict[str, str]


def errors(words: Wording) -> dict[str, object]:
    report = words.report
    letters = marked(report) if report.data.scale else {"": ""}
    curve = report.curve
    long_counts = (words.value("tn") or 0) >= _LONG_COUNT
    return {
        "lead": _lead(words),
        "matrices_title": _matrices_title(words),
        "matrices_per_row": 2 if len(letters) in (1, 2, 4) or long_counts else 3,
        "matrices": [_matrix(name, letter, words) for name, letter in letters.items()],
        "charts": [_precision_recall(curve, words), _roc(curve, words)]
        if curve and has_both_classes(curve)
        else [],
        "of_scores": _of_scores(words) if report.data.scale else None,
        "of_decisions": _of_decisions(letters, words),
        "projection": None if report.data.scale else projection_table(words),
    }


def _lead(words: Wording) -> str:
    report, say = words.report, words.say
    lead = say(
        "A case is positive when its label is “{label}”, as {share} of these cases are. A miss is a positive "
        "that is not flagged; a false alarm is a negative that is.",
        label=short_name(report.data.classes[-1]),
        share=words.shown("prevalence"),
    )
    return words.sentences(
        lead, say("Counts and costs are sums of weights.") if report.data.weighted else None
    )


def _matrices_title(words: Wording) -> str:
    fp, fn = words.value("fp"), words.value("fn")
    if fp is None or fn is None:
        return words.say("Confusion matrices")
    counts = {"misses": words.count(fn), "alarms": words.count(fp)}
    if words.operating is None:
        return words.say("Confusion matrix: {misses} missed and {alarms} flagged by mistake", **counts)
    return words.say(
        "Confusion matrices: the operating threshold misses {misses} and flags {alarms} by mistake", **counts
    )


def _matrix(name: str, letter: str, words: Wording) -> Matrix:
    figures = figures_at(words.report.candidate, name)
    tp, fp, fn, tn = (value_of(figures, key) or 0.0 for key in ("tp", "fp", "fn", "tn"))
    counts = {"tp": tp, "fp": fp, "fn": fn, "tn": tn, "all": tp + fp + fn + tn}
    counts |= {"positives": tp + fn, "negatives": fp + tn, "flagged": tp + fp, "cleared": fn + tn}
    shown = {key: words.count(count) for key, count in counts.items()}
    return Matrix(short_name(name, 24), letter, name == (words.report.operating or ""), shown)


def _precision_recall(curve: Curve, words: Wording) -> Chart:
    title = words.say(
        "Average precision is {value}, where chance gives {chance}",
        value=words.shown("average_precision"),
        chance=words.figure("average_precision", prevalence_of(curve)),
    )
    points = marked_points(words.report, "recall", "precision")
    return precision_recall_chart(title, [(words.say("This model"), curve)], words, HALF, points)


def _roc(curve: Curve, words: Wording) -> Chart:
    say, plot = words.say, Plot(words, Axis(), Axis())
    fpr, recall = (from_zero(along(curve, rate)) for rate in (catalogue.fpr, catalogue.recall))
    plot.line(fpr, recall, "main", say("This model"))
    plot.line([0, 1], [0, 1], "reference", say("At random"))
    plot.points(marked_points(words.report, "fpr", "recall"), rising=True)
    title = say("ROC AUC is {value}, where chance gives 0.5", value=words.shown("roc_auc"))
    return plot.chart(title, words.metric("fpr"), say("Recall (share of positives caught)"))


def _of_scores(words: Wording) -> Table:
    say, report = words.say, words.report
    columns = {say("This model"): report.candidate.overall}
    beside = {say("At random"): report.baselines.get("nothing", {})}
    return measures_table(say("Measures that need no threshold"), words, columns, beside)


def _of_decisions(letters: dict[str, str], words: Wording) -> Table:
    """Intervals at the operating threshold alone, so that the table fits the page."""
    report, say = words.report, words.say
    headings = {name: f"{letter} · {short_name(name, 12)}" for name, letter in letters.items() if letter}
    others = {
        heading: report.candidate.at[name] for name, heading in headings.items() if name != report.operating
    }
    figures = report.candidate.at.get(report.operating or "", {}) if report.data.scale else words.figures
    columns = {headings.get(report.operating or "", say("This model")): figures}
    note = words.sentences(
        say("Small figures are 95% intervals; metrics.csv has them for every threshold."),
        say("A dash marks a figure that is undefined."),
    )
    title = say("Every measure, beside baselines that need no model")
    return measures_table(title, words, columns, others | baselines(words), note)
