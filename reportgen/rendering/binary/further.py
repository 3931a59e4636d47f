"""The appendix of a binary report: every measure, and the curves that fewer readers need."""

from reportgen.rendering.binary.decision_curve import decision_curve
from reportgen.rendering.binary.threshold_charts import gains
from reportgen.rendering.charts.axes import Axis
from reportgen.rendering.charts.chart import Chart
from reportgen.rendering.charts.curves import along, from_zero, has_both_classes
from reportgen.rendering.charts.plot import Plot
from reportgen.rendering.exhibits import Row, Table, text_cell
from reportgen.rendering.sections.marked_thresholds import decisions_name, in_order, marked, marked_points
from reportgen.rendering.sections.metric_tables import baselines, measures_table
from reportgen.rendering.words.wording import UNDEFINED, Wording
from reportgen.report.figures import Figures
from reportgen.report.model import Curve
from reportgen.resources import translatable as _
from reportgen.stats import catalogue
from reportgen.stats.catalogue import split_key


def further(words: Wording) -> list[Table | list[Chart] | None]:
    report, curve = words.report, words.report.curve
    tables = [_of_decisions(words), _of_scores(words), _exact_thresholds(words)]
    if not (curve and has_both_classes(curve)):
        return [*tables]
    charts = [_roc(curve, words)] + ([] if curve.cost is None else [gains(curve, words)])
    if report.calibration and (benefit := decision_curve(curve, words)):
        charts.append(benefit)
    return [*tables, charts[:2], charts[2:]]


def _of_decisions(words: Wording) -> Table:
    """Intervals at the operating threshold alone, so that the table fits the page."""
    report, say = words.report, words.say
    columns = {words.threshold(name, 14): report.candidate.at[name] for name in marked(report)}
    if "tp" in report.candidate.overall:
        own = {decisions_name(words): _only(report.candidate.overall, at_threshold=True)}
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
    columns = {say("This model"): _only(report.candidate.overall, at_threshold=False)}
    beside = {say("At random"): report.baselines.get("nothing", {})}
    return measures_table(say("Measures that need no threshold"), words, columns, beside)


def _only(figures: Figures, *, at_threshold: bool) -> Figures:
    return {key: each for key, each in figures.items() if split_key(key)[0].at_threshold == at_threshold}


def _roc(curve: Curve, words: Wording) -> Chart:
    say, plot = words.say, Plot(words, Axis(), Axis())
    fpr, recall = (from_zero(along(curve, rate)) for rate in (catalogue.fpr, catalogue.recall))
    plot.line(fpr, recall, "main", say("This model"))
    plot.line([0, 1], [0, 1], "reference", say("At random"))
    plot.points(marked_points(words.report, "fpr", "recall"), rising=True)
    sentence = _("ROC AUC is {value}, where chance gives {chance}")
    title = say(sentence, value=words.shown("roc_auc"), chance=words.score(0.5))
    return plot.chart(title, words.metric("fpr"), say("Recall (share of positives caught)"))


def _exact_thresholds(words: Wording) -> Table | None:
    """Those that a rule solved. A fixed one is in the settings, digit for digit."""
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
    return Table(say("Exact values of the thresholds that rules chose"), head, rows, note) if rows else None
