"""The appendix of a binary report: every measure, and the curves that fewer readers need."""

import numpy as np

from reportgen.rendering.cells import text_cell
from reportgen.rendering.charts.axes import Axis
from reportgen.rendering.charts.chart import Chart
from reportgen.rendering.charts.curves import along, counts, from_zero, has_both_classes, prevalence_of
from reportgen.rendering.charts.plot import WIDE, Plot
from reportgen.rendering.document import Part, Row, Table, in_pairs
from reportgen.rendering.sections.metric_tables import baselines, measures_table, without_own
from reportgen.rendering.tasks.binary.threshold_charts import (
    decisions_name,
    gains,
    in_order,
    marked,
    marked_points,
)
from reportgen.rendering.words.wording import UNDEFINED, Wording
from reportgen.report.figures import Figures
from reportgen.report.model import Curve
from reportgen.resources import translatable as _
from reportgen.stats.metrics.metric_kinds import Counts, OfCounts

_DECISION_RANGE = 0.95


def appendix_parts(words: Wording) -> list[Part | None]:
    report, curve = words.report, words.report.curve
    tables = [_of_decisions(words), _of_scores(words), _exact_thresholds(words)]
    if not (curve and has_both_classes(curve)):
        return [*tables]
    # Without costs, the gains chart already stands in the section on thresholds.
    charts = in_pairs(
        _roc(curve, words),
        None if curve.cost is None else gains(curve, words),
        _decision_curve(curve, words) if report.calibration else None,
    )
    return [*tables, *charts]


def _of_decisions(words: Wording) -> Table:
    """Return the measures at each threshold. To fit the page, only the first column has intervals."""
    report, say = words.report, words.say
    columns = {words.threshold(name, 14): report.candidate.at[name] for name in marked(report)}
    if "tp" in report.candidate.overall:
        own = {decisions_name(words): _only(report.candidate.overall, words, at_threshold=True)}
        columns = columns | own if report.operating else own | columns
    first, others = dict(list(columns.items())[:1]), dict(list(columns.items())[1:])
    note = words.sentences(
        say("Small figures are 95% intervals; metrics.csv has them for every threshold."),
        say("A dash marks a figure that is undefined."),
    )
    title = say("Every measure, beside baselines that need no model")
    return measures_table(title, words, first, others | baselines(words), note)


def _of_scores(words: Wording) -> Table:
    say, report = words.say, words.report
    columns = {
        say("This model"): _only(without_own(report.candidate.overall, words), words, at_threshold=False)
    }
    beside = {say("At random"): report.baselines.get("nothing", {})}
    return measures_table(say("Measures that need no threshold"), words, columns, beside)


def _only(figures: Figures, words: Wording, *, at_threshold: bool) -> Figures:
    return {key: each for key, each in figures.items() if words.definition(key).at_threshold == at_threshold}


def _roc(curve: Curve, words: Wording) -> Chart:
    say, plot = words.say, Plot(words, Axis(), Axis())
    fpr, recall = (from_zero(along(curve, rate)) for rate in ("fpr", "recall"))
    plot.line(fpr, recall, "main", say("This model"))
    plot.line([0, 1], [0, 1], "reference", say("At random"))
    plot.points(marked_points(words.report, "fpr", "recall"), rising=True)
    sentence = _("ROC AUC is {value}, where chance gives {chance}")
    title = say(sentence, value=words.shown("roc_auc"), chance=words.score(0.5))
    return plot.chart(title, words.metric("fpr"), say("Recall (share of positives caught)"), name="roc")


def _exact_thresholds(words: Wording) -> Table:
    """Return every digit of the thresholds that rules chose. A fixed threshold is already in the settings."""
    say, compared = words.say, words.report.comparison is not None
    solved_on = {"tuning": say("Tuning data"), "test": say("Test data")}
    rows = []
    for threshold in in_order(words.report):
        if threshold.solved_on:
            values = [threshold.value, *([threshold.champion_value] if compared else [])]
            exact = [UNDEFINED if value is None else repr(value) for value in values]
            texts = (words.threshold(threshold.name, 48), solved_on[threshold.solved_on], *exact)
            rows.append(Row([text_cell(text) for text in texts]))
    head = [
        say("Threshold"),
        say("Solved on"),
        say("This model"),
        *([say("Current model")] if compared else []),
    ]
    note = say("Deploy these digits: a rounded threshold flags other cases.")
    return Table(
        say("Exact values of the thresholds that rules chose"), head, rows, note, name="exact_thresholds"
    )


def _decision_curve(curve: Curve, words: Wording) -> Chart | None:
    say, is_logit = words.say, words.report.data.scale == "logit"
    chance = np.array(curve.threshold)
    if is_logit:
        chance = (1 + np.tanh(chance / 2)) / 2
    if words.flags_low_scores:
        chance = 1 - chance
    if (usable := (chance >= 0) & (chance <= _DECISION_RANGE)).sum() < 2:
        return None
    chance = chance[usable]
    odds = chance / (1 - chance)
    tp, fp, fn, tn = (cell[usable] for cell in counts(curve)[:4])
    net_benefit = words.report.metrics.as_kind("net_benefit", OfCounts)
    model = net_benefit.value(Counts(tp, fp, fn, tn, odds=odds))
    everyone = np.full_like(odds, curve.positives), np.full_like(odds, curve.negatives), 0 * odds, 0 * odds
    flag_all = net_benefit.value(Counts(*everyone, odds=odds))
    top = prevalence_of(curve)
    plot = Plot(words, Axis(percent=False), Axis(-0.25 * top, 1.1 * top, percent=False), WIDE)
    plot.line(chance, model, "main", say("This model"))
    plot.line(chance, flag_all, "second", say("Flagging everything"))
    plot.level(0, say("Flagging nothing"))
    if not (is_logit or words.flags_low_scores):
        plot.points(marked_points(words.report, "threshold", "net_benefit"))
    # At thresholds far below the prevalence every model flags everything, so the title ignores them.
    telling = chance >= min(0.01, top / 2)
    judged, ahead = chance[telling], (model > np.maximum(flag_all, 0))[telling]
    if ahead.size and ahead.all():
        title = say(
            "Decision curve: the model beats flagging everything or nothing from {low} to {high}",
            low=words.score(float(f"{judged.min():.2g}")),
            high=words.score(float(f"{judged.max():.2g}")),
        )
    elif ahead.any():
        title = say("Decision curve: the model beats flagging everything or nothing where its line is on top")
    else:
        title = say("Decision curve: the model does no better than flagging everything or nothing")
    note = say(
        "A threshold of {chance} says that one catch is worth four false alarms. Net benefit counts them so.",
        chance=words.score(0.2),
    )
    return plot.chart(
        title, say("Threshold, as a chance"), words.metric("net_benefit"), note, name="decision_curve"
    )
