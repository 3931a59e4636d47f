"""The thresholds side by side: what each catches, what it costs, and whether the team can keep up."""

from reportgen.rendering.binary.threshold_charts import threshold_charts
from reportgen.rendering.exhibits import Cell, Row, Table, bare_cell, figure_cell, text_cell
from reportgen.rendering.sections.marked_thresholds import in_order, marked
from reportgen.rendering.sections.metric_tables import baselines
from reportgen.rendering.words.user_text import short_name
from reportgen.rendering.words.wording import UNDEFINED, Wording
from reportgen.report.figures import Estimate, Figures
from reportgen.report.judgements import capacity_use, figures_at, value_of
from reportgen.report.model import Threshold
from reportgen.stats.catalogue import split_key

_MOST_WITH_INTERVALS = 12


def thresholds(words: Wording) -> dict[str, object] | None:
    report = words.report
    charts = threshold_charts(words)
    if not (charts or report.thresholds):
        return None
    return {
        "lead": _lead(words),
        "table": _comparison(words) if report.thresholds else None,
        "charts": charts,
        "projection": projection_table(words),
    }


def _lead(words: Wording) -> str:
    say, operating = words.say, words.operating
    general = say(
        "A case is flagged when its score reaches the threshold. A lower threshold catches more and raises "
        "more false alarms."
    )
    if operating is None or operating.value is None:
        return general
    value = words.score(operating.value)
    if operating.name == value.replace("−", "-"):
        chosen = say("Page 1 uses the operating threshold, {value}.", value=value)
    else:
        name = short_name(operating.name)
        chosen = say("Page 1 uses the operating threshold “{name}”, at {value}.", name=name, value=value)
    return words.sentences(general, chosen, _capacity_cost(operating, words))


def _capacity_cost(threshold: Threshold, words: Wording) -> str:
    if not threshold.capacity_cost or threshold.capacity_cost < 0:
        return ""
    return words.say(
        "The capacity limit costs {amount}, against the cheapest threshold with no limit.",
        amount=words.money(threshold.capacity_cost),
    )


def _comparison(words: Wording) -> Table:
    report, say = words.report, words.say
    keys = ["flagged", "tp", "fp", "fn", "precision", "recall", *(["cost"] if report.settings.costs else [])]
    letters = marked(report)
    rows = []
    for threshold in in_order(report):
        cells = _cells(figures_at(report.candidate, threshold.name), keys, words, threshold)
        name = text_cell(
            short_name(threshold.name, 32), _origin(threshold, words), letters.get(threshold.name, "")
        )
        rows.append(Row([name, *cells], "main" if threshold.name == report.operating else ""))
    for label, figures in baselines(words).items():
        expected = {
            key: _rounded(estimate) if split_key(key)[0].unit == "count" else estimate
            for key, estimate in figures.items()
        }
        rows.append(Row([text_cell(label), *_cells(expected, keys, words, None)], "muted"))
    head = [say("Threshold"), *(words.metric(key) for key in keys)]
    if report.capacity is not None:
        head.append(say("Capacity"))
    note = words.sentences(
        say("The operating threshold is shaded; letters mark thresholds on the charts.") if letters else None,
        say("Counts and costs are sums of weights.") if report.data.weighted else None,
        say("Savings are against flagging nothing.") if report.settings.costs else None,
    )
    return Table(_title(words), head, rows, note)


def _rounded(count: Estimate) -> Estimate:
    return Estimate(round(count.value)) if count.value and count.value >= 10 else count


def _title(words: Wording) -> str:
    precision, recall = words.value("precision"), words.value("recall")
    if precision is None or recall is None:
        return words.say("What each threshold flags")
    return words.say(
        "The operating threshold catches {recall:share} of {positives}; {precision:share} of flags are right",
        recall=recall,
        precision=precision,
        positives=words.positives,
    )


def _origin(threshold: Threshold, words: Wording) -> str:
    rule = words.rule(threshold)
    if threshold.value is None:
        return words.say("cannot be met: {rule}", rule=rule)
    value = words.score(threshold.value)
    if not rule:
        return "" if threshold.name == value.replace("−", "-") else value
    if threshold.tuned_on_test:
        return words.say("{value}: {rule}, tuned on this data", value=value, rule=rule)
    return words.say("{value}: {rule}", value=value, rule=rule)


def _cells(figures: Figures, keys: list[str], words: Wording, threshold: Threshold | None) -> list[Cell]:
    detailed = threshold is not None and len(words.report.thresholds) <= _MOST_WITH_INTERVALS
    cells = {key: bare_cell(words, key, figures.get(key)) for key in keys}
    if detailed and threshold and threshold.value is not None:
        cells |= {key: figure_cell(words, key, figures.get(key)) for key in ("precision", "recall")}
        cells["flagged"] = Cell(
            cells["flagged"].text, words.figure("flag_rate", value_of(figures, "flag_rate"))
        )
    if detailed and threshold and threshold.saving is not None and "cost" in cells:
        amount = words.amount(abs(threshold.saving))
        saved = threshold.saving >= 0
        detail = (
            words.say("saves {amount}", amount=amount) if saved else words.say("adds {amount}", amount=amount)
        )
        cells["cost"] = Cell(cells["cost"].text, detail)
    return [*cells.values(), *([] if words.report.capacity is None else [_capacity(threshold, words)])]


def _capacity(threshold: Threshold | None, words: Wording) -> Cell:
    if threshold is None or (left := threshold.capacity_left) is None:
        return Cell()
    if left < 0:
        return Cell(words.say("exceeded"), words.say("by {count}", count=words.count(-left)))
    if capacity_use(words.report, threshold) == "full":
        return Cell(words.say("fully used"))
    return Cell(words.say("unused"), words.say("{count} spare", count=words.count(left)))


def projection_table(words: Wording) -> Table | None:
    report, say = words.report, words.say
    if (projection := report.projection) is None:
        return None
    letters = marked(report) if report.thresholds else {"": ""}
    keys = ("precision", "flag_rate")
    rows = []
    for name, letter in letters.items():
        both = (figures_at(report.candidate, name), projection.at.get(name, {}))
        cells = [figure_cell(words, key, figures.get(key)) for key in keys for figures in both]
        label = text_cell(short_name(name, 32) or say("This model"), badge=letter)
        rows.append(Row([label, *cells], "main" if name == report.operating else ""))
    head = [say("Threshold") if report.thresholds else say("Model")]
    for key in keys:
        head += [
            say("{metric}, observed", metric=words.metric(key)),
            say("{metric}, projected", metric=words.metric(key)),
        ]
    title = say(
        "Projection: if {expected} of cases are positive, not the {observed} observed",
        expected=words.limit("prevalence", projection.prevalence),
        observed=words.shown("prevalence"),
    )
    note = say(
        "A projection, not a measurement. It assumes that recall and the false alarm rate stay as they are."
    )
    return Table(title, head, rows, note, inline=True) if rows else None


def exact_thresholds(words: Wording) -> Table | None:
    """Those that a rule solved. A fixed one is in the settings, digit for digit."""
    say, compared = words.say, words.report.comparison is not None
    solved_on = {"tuning": say("Tuning data"), "test": say("Test data")}
    rows = []
    for threshold in in_order(words.report):
        if threshold.solved_on:
            values = [threshold.value, *([threshold.champion_value] if compared else [])]
            exact = [UNDEFINED if value is None else repr(value) for value in values]
            texts = (short_name(threshold.name), solved_on[threshold.solved_on], *exact)
            rows.append(Row([text_cell(text) for text in texts]))
    head = [say("Threshold"), say("Solved on"), say("This model"), *([words.champion] if compared else [])]
    note = say("Deploy these digits: a rounded threshold flags other cases.")
    return Table(say("Exact values of the thresholds that rules chose"), head, rows, note) if rows else None
