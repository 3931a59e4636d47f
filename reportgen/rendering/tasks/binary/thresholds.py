"""The thresholds and bands side by side: what each catches and costs, and whether the team can keep up."""

from reportgen.rendering.cells import bare_cell, figure_cell, named_row, text_cell
from reportgen.rendering.document import Cell, Row, Section, Table, in_pairs
from reportgen.rendering.sections.metric_tables import baselines
from reportgen.rendering.tasks.binary.threshold_charts import (
    decisions_name,
    explorer,
    in_order,
    threshold_charts,
    thresholds_in_tables,
)
from reportgen.rendering.words.user_text import short_name
from reportgen.rendering.words.wording import Wording
from reportgen.report.figures import Estimate, Figures
from reportgen.report.judgements import (
    capacity_use,
    cheapest_threshold,
    figures_at,
    has_own_decisions,
    value_of,
)
from reportgen.report.model import Threshold
from reportgen.resources import translatable as _

_MOST_WITH_INTERVALS = 12


def thresholds(words: Wording) -> Section | None:
    say, report, charts = words.say, words.report, threshold_charts(words)
    if not (charts or report.thresholds):
        return None
    return Section.of(
        say("Thresholds and cost") if report.settings.costs else say("Thresholds"),
        _lead(words),
        _bands_table(words),
        _comparison(words) if report.thresholds else None,
        *in_pairs(*charts),
        projection_table(words),
        _score_bands_table(words),
        explorer(words),
    )


def _lead(words: Wording) -> str:
    say, operating = words.say, words.operating
    general = say(
        "A case is flagged when its score reaches the threshold. A lower threshold catches more and raises "
        "more false alarms."
    )
    if words.flags_low_scores:
        general = say(
            "A case is flagged when its score is at or below the threshold. A higher threshold catches more "
            "and raises more false alarms."
        )
    if _judges_own_decisions(words):
        return words.sentences(general, say("No threshold is set, so page 1 uses the model's own decisions."))
    if operating is None or operating.value is None:
        return general
    name, value = words.threshold(operating.name, 48), words.score(operating.value)
    if name == value:
        chosen = say("Page 1 uses the operating threshold, {value}.", value=value)
    else:
        chosen = say("Page 1 uses the operating threshold “{name}”, at {value}.", name=name, value=value)
    return words.sentences(general, chosen, _capacity_cost(operating, words))


def _judges_own_decisions(words: Wording) -> bool:
    return has_own_decisions(words.report) and words.report.operating is None


def _capacity_cost(operating: Threshold, words: Wording) -> str:
    """Say what the limit on capacity costs.

    The table's own rows are used if it has them, so that a reader who subtracts them gets the same amount.
    """
    cheapest = cheapest_threshold(words.report)
    if cheapest and cheapest.saving is not None and operating.saving is not None:
        if cheapest.saving <= operating.saving or capacity_use(words.report, cheapest) != "over":
            return ""
        costs = (
            value_of(words.report.candidate.at[each.name], "cost") or 0 for each in (operating, cheapest)
        )
        dear, cheap = (round(cost) if cost >= 100 else cost for cost in costs)
        sentence = _("“{name}” would cost {amount} less, but flags more than can be reviewed.")
        return words.say(sentence, name=words.threshold(cheapest.name), amount=words.money(dear - cheap))
    if not operating.capacity_cost or operating.capacity_cost < 0:
        return ""
    sentence = _("The capacity limit costs {amount}, against the cheapest threshold with no limit.")
    return words.say(sentence, amount=words.money(operating.capacity_cost))


def _comparison(words: Wording) -> Table:
    report, say = words.report, words.say
    keys = ["flagged", "tp", "fp", "fn", "precision", "recall", *(["cost"] if report.settings.costs else [])]
    rows = []
    for threshold in in_order(report):
        cells = _cells(figures_at(report.candidate, threshold.name), keys, words, threshold)
        name = text_cell(words.threshold(threshold.name, 32), _origin(threshold, words))
        rows.append(Row([name, *cells], "main" if threshold.name == report.operating else ""))
    if has_own_decisions(report):
        rows.append(
            named_row(
                say("The model's own decisions"),
                *_cells(report.candidate.overall, keys, words, None),
                kind="main" if _judges_own_decisions(words) else "",
            )
        )
    for label, figures in baselines(words).items():
        expected = {
            key: _rounded(estimate) if words.definition(key).unit == "count" else estimate
            for key, estimate in figures.items()
        }
        rows.append(named_row(label, *_cells(expected, keys, words, None), kind="muted"))
    head = [say("Threshold"), *(words.metric(key) for key in keys)]
    if report.capacity is not None:
        head.append(say("Capacity"))
    note = words.sentences(
        say("The operating threshold is shaded.") if report.operating else None,
        say("Counts and costs are sums of weights.") if report.data.weighted else None,
        say("Savings are against flagging nothing.") if report.settings.costs else None,
    )
    return Table(
        say("What each threshold flags"), head, rows, note, kind="thresholds", name="threshold_table"
    )


def _rounded(count: Estimate) -> Estimate:
    return Estimate(round(count.value)) if count.value and count.value >= 10 else count


def _origin(threshold: Threshold, words: Wording) -> str:
    rule = words.rule(threshold)
    if threshold.value is None:
        return words.say("cannot be met: {rule}", rule=rule)
    value = words.score(threshold.value)
    if not rule:
        return "" if words.threshold(threshold.name) == value else value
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
        sentence = _("saves {amount}") if threshold.saving >= 0 else _("adds {amount}")
        cells["cost"] = Cell(
            cells["cost"].text, words.say(sentence, amount=words.amount(abs(threshold.saving)))
        )
    return [*cells.values(), *([] if words.report.capacity is None else [_capacity(threshold, words)])]


def _capacity(threshold: Threshold | None, words: Wording) -> Cell:
    if threshold is None or (left := threshold.capacity_left) is None:
        return Cell()
    if left < 0:
        is_near = capacity_use(words.report, threshold) == "about"
        word = words.say("just over") if is_near else words.say("exceeded")
        return Cell(word, words.say("by {count}", count=words.count(-left)))
    if capacity_use(words.report, threshold) == "full":
        return Cell(words.say("fully used"))
    return Cell(words.say("unused"), words.say("{count} spare", count=words.count(left)))


def projection_table(words: Wording) -> Table | None:
    report, say = words.report, words.say
    if (projection := report.projection) is None:
        return None
    keys = ("precision", "flag_rate")
    rows = []
    for name in thresholds_in_tables(report):
        both = (figures_at(report.candidate, name), projection.at.get(name, {}))
        cells = [figure_cell(words, key, figures.get(key)) for key in keys for figures in both]
        label = text_cell(words.threshold(name) or decisions_name(words))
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
    return Table(title, head, rows, note, inline=True, name="projection") if rows else None


def _bands_table(words: Wording) -> Table | None:
    say, bands = words.say, words.report.bands
    if not bands or value_of(bands[0].figures, "rows") is None:
        return None
    rows = [
        named_row(
            short_name(band.name, 32),
            *(bare_cell(words, key, band.figures[key]) for key in ("rows", "positives")),
            *(figure_cell(words, key, band.figures[key]) for key in ("prevalence", "flag_rate", "recall")),
        )
        for band in bands
    ]
    title = say(
        "The band “{name}” holds {cases} of the cases and {caught} of the {positives}",
        name=short_name(bands[0].name, 24),
        cases=words.figure("flag_rate", value_of(bands[0].figures, "flag_rate")),
        caught=words.figure("recall", value_of(bands[0].figures, "recall")),
        positives=words.positives,
    )
    head = [say("Band"), words.metric("rows"), words.metric("positives"), say("True rate")]
    head += [say("Share of all cases"), say("Share of all positives")]
    return Table(title, head, rows, say("Each case is in one band alone."), inline=True, name="bands")


def _score_bands_table(words: Wording) -> Table | None:
    say, bands = words.say, words.report.score_bands[::-1]
    positives, cases = sum(each.positives for each in bands), sum(each.cases for each in bands)
    if len(bands) < 2 or not 0 < positives < cases:
        return None
    rows, caught, flagged = [], 0.0, 0.0
    for band in bands:
        caught, flagged = caught + band.positives, flagged + band.cases
        low, high = words.score(band.low), words.score(band.high)
        cells = [
            text_cell(low if low == high else say("{low} to {high}", low=low, high=high)),
            Cell(words.count(band.cases)),
            Cell(words.count(band.positives)),
            figure_cell(words, "prevalence", band.observed),
            *(Cell(words.share(share)) for share in (flagged / cases, caught / positives)),
        ]
        rows.append(Row(cells))
    title = say(
        "The first {cases} of cases by score hold {caught} of the {positives}",
        cases=words.share(bands[0].cases / cases, 0),
        caught=words.share(bands[0].positives / positives),
        positives=words.positives,
    )
    head = [say("Score"), words.metric("rows"), words.metric("positives"), say("True rate")]
    head += [say("Cases so far"), say("Positives so far")]
    note = say("The Gini coefficient is {gini}, and KS {ks}.", gini=words.shown("gini"), ks=words.shown("ks"))
    return Table(title, head, rows, note, inline=True, name="score_bands")
