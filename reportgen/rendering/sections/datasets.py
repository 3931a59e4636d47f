"""The sections on whether the model generalises: each data set side by side, and each fold."""

from collections.abc import Sequence
from datetime import date
from statistics import stdev
from typing import NamedTuple

import numpy as np

from reportgen.findings.about_datasets import OVERFIT
from reportgen.rendering.cells import bare_cell, figure_cell, named_row, text_cell
from reportgen.rendering.charts.axes import Axis
from reportgen.rendering.charts.chart import Chart
from reportgen.rendering.charts.curves import along, from_zero, has_both_classes, precision_recall_steps
from reportgen.rendering.charts.drawing import SERIES_STYLES
from reportgen.rendering.charts.plot import HALF, WIDE, Plot, trend_plot
from reportgen.rendering.document import Cell, RowKind, Section, Table, in_pairs
from reportgen.rendering.words.finding_text import finding_text
from reportgen.rendering.words.user_text import short_name
from reportgen.rendering.words.wording import UNDEFINED, Wording
from reportgen.report.figures import WITHHELD, Contrast, Estimate, Figures
from reportgen.report.judgements import figures_at, fit_metric, folds_of, value_of
from reportgen.report.model import Curve, Finding, Group
from reportgen.resources import translatable as _
from reportgen.settings.criteria import PSI
from reportgen.settings.data_sections import TEST

_MOST_METRICS = 4
_MOST_FOLDS = 20
_MOST_TICKS = 5


class _Set(NamedTuple):
    """What the section shows of one data set, or of the test rows."""

    name: str
    figures: Figures
    period: tuple[date, date] | None
    curve: Curve | None
    label_mean: float | None
    is_training: bool = False
    findings: Sequence[Finding] = ()

    @property
    def shown_name(self) -> str:
        return short_name(self.name, 24)


def datasets(words: Wording) -> Section | None:
    if not words.report.datasets:
        return None
    say, sets, key = words.say, _in_order(words), fit_metric(words.report)
    lead = words.sentences(
        _conclusion(sets, key, words),
        say("The rest of the report is about the test data, unless a criterion names another set."),
        say("Every data set is measured at the same thresholds.") if words.report.thresholds else "",
    )
    others = [chart for chart in (_spreads(sets, words), *_curves(sets, words)) if chart]
    # The charts stand in pairs, so the ROC curves give way if they would stand alone.
    others = others[:-1] if len(others) == 2 else others
    return Section.of(
        say("Does it generalise?"),
        lead,
        _described(sets, words),
        _measured(sets, key, words),
        *in_pairs(_by_set(sets, key, words, HALF if others else (WIDE[0], 80)), *others),
    )


def _in_order(words: Wording) -> list[_Set]:
    """Return the sets as a model meets them: training, validation, the test, and then any others."""
    report = words.report
    mean = report.regression.label_mean if report.regression else None
    sets = [_Set(TEST, words.figures, report.data.period, report.curve, mean)]
    for each in report.datasets:
        figures = figures_at(each.results, report.operating)
        sets.append(
            _Set(
                each.name, figures, each.period, each.curve, each.label_mean, each.is_training, each.findings
            )
        )

    def is_before_test(each: _Set) -> bool:
        if each.period and report.data.period:
            return each.period[1] < report.data.period[1] and each.period[0] < report.data.period[0]
        return each.name.casefold().startswith(("val", "dev", "tun"))

    return sorted(sets, key=lambda each: (not each.is_training, not is_before_test(each)))


def _conclusion(sets: Sequence[_Set], key: str | None, words: Wording) -> str:
    say = words.say
    if key is None:
        return ""
    changes = {
        each.name: Contrast.unpaired(words.definition(key), each.figures, words.figures) for each in sets
    }
    known = [each for each in sets if each.name != TEST and changes[each.name].difference.low is not None]
    training, measure = [changes[each.name].reading for each in known if each.is_training], words.metric(key)
    sentence = _("{measure} is not clearly better on the training data than in the test.")
    if any(finding.code == OVERFIT.code for finding in words.report.findings):
        sentence = _("{measure} is much better on the training data than in the test.")
    elif "better" in training:
        sentence = _("{measure} is a little better on the training data than in the test, as is usual.")
    fit = say(sentence, measure=measure) if training else ""
    others = [each for each in known if not each.is_training]
    worse = [
        say("“{name}”", name=each.shown_name) for each in others if changes[each.name].reading == "worse"
    ]
    if worse:
        return words.sentences(
            fit,
            say(
                "{measure} is clearly worse on {sets} than in the test.",
                measure=measure,
                sets=words.language.listed(worse),
            ),
        )
    return words.sentences(
        fit,
        say("{measure} is not clearly worse on any other data set.", measure=words.metric(key))
        if others
        else "",
    )


def _described(sets: Sequence[_Set], words: Wording) -> Table:
    say, shifts = words.say, words.report.shifts
    reference = next(
        (each for each in sets if each.is_training), next(one for one in sets if one.name == TEST)
    )
    has_periods = any(each.period for each in sets)
    outcome = say("Mean actual value") if words.report.regression else words.metric("prevalence")
    has_outcome = words.report.regression is not None or "prevalence" in words.figures
    rows = []
    for each in sets:
        cells = [bare_cell(words, "rows", each.figures["rows"])]
        cells += [text_cell(words.dates(each.period) or UNDEFINED)] * has_periods
        if words.report.regression:
            cells.append(Cell(words.figure("mae", each.label_mean)))
        elif has_outcome:
            cells.append(bare_cell(words, "prevalence", each.figures.get("prevalence")))
        if shift := shifts.get(each.name):
            reading = (say("Shifted"), "warning") if shift.is_shifted else (say("No clear shift"), "unclear")
            cells += [figure_cell(words, PSI, shift.psi), Cell(reading[0], kind="text", status=reading[1])]
        else:
            cells += [Cell(UNDEFINED), text_cell("")]
        rows.append(named_row(each.shown_name, *cells, detail=_role(each, words), kind=_emphasis(each)))
    head = [say("Data set"), words.metric("rows"), *[say("Period")] * has_periods, *[outcome] * has_outcome]
    moved = sum(each.is_shifted for each in shifts.values())
    title = say("The model's answers are spread alike in every data set") if shifts else say("The data sets")
    if moved:
        title = say(
            "The model's answers have shifted in {n:count} of {total:count} data sets",
            n=moved,
            total=len(sets),
        )
    notes = [
        say(
            "PSI is the shift in the model's answers from those on “{name}”. It is 0 if nothing has moved.",
            name=reference.shown_name,
        ),
        *(
            say("In “{name}”: {finding}", name=each.shown_name, finding=finding_text(finding, words).sentence)
            for each in sets
            for finding in each.findings
        ),
    ]
    return Table(title, [*head, say("PSI"), say("Reading")], rows, words.sentences(*notes))


def _role(each: _Set, words: Wording) -> str:
    if each.name == TEST:
        return words.say("the main test")
    if any(found.note == WITHHELD for found in each.figures.values()):
        return words.say("too few to judge")
    return words.say("training data") if each.is_training else ""


def _emphasis(each: _Set) -> RowKind:
    return "main" if each.name == TEST else ""


def _main_metrics(first: Sequence[str | None], words: Wording) -> list[str]:
    keys = dict.fromkeys([*filter(None, first), *words.task.headline_metrics])
    return [key for key in keys if words.value(key) is not None][:_MOST_METRICS]


def _measured(sets: Sequence[_Set], key: str | None, words: Wording) -> Table:
    gated = [gate.metric for gate in words.report.gates if gate.dataset or gate.against]
    keys = _main_metrics([key, *gated], words)
    rows = [
        named_row(each.shown_name, *(_figure(each.figures, key, words) for key in keys), kind=_emphasis(each))
        for each in sets
    ]
    head = [words.say("Data set"), *map(words.metric, keys)]
    return Table(
        words.say("The main measures on each data set"),
        head,
        rows,
        words.say("Small figures are 95% intervals."),
    )


def _figure(figures: Figures, key: str, words: Wording) -> Cell:
    found = figures.get(key)
    return figure_cell(words, key, found if found and found.value is not None else None)


def _by_set(sets: Sequence[_Set], key: str | None, words: Wording, size: tuple[int, int]) -> Chart | None:
    known = [each for each in sets if key and value_of(each.figures, key) is not None]
    if key is None or len(known) < 2:
        return None
    named = [(short_name(each.name, 44 // len(known)), each.figures[key]) for each in known]
    plot = trend_plot(key, named, words, size, words.metric(key))
    lowest, *_others, highest = sorted(known, key=lambda each: each.figures[key].value or 0.0)
    title = words.say(
        "{measure} runs from {low} on “{first}” to {high} on “{last}”",
        measure=words.metric(key),
        low=words.figure(key, lowest.figures[key].value),
        first=lowest.shown_name,
        high=words.figure(key, highest.figures[key].value),
        last=highest.shown_name,
    )
    return plot.chart(title, words.say("Data set"), words.metric(key), name="dataset_chart")


def _drawn(sets: Sequence[_Set]) -> list[_Set]:
    """Return as many sets as a chart has line styles, with the test first so that it gets the main one."""
    return sorted(sets, key=lambda each: each.name != TEST)[: len(SERIES_STYLES)]


def _spreads(sets: Sequence[_Set], words: Wording) -> Chart | None:
    """Draw the share of each set's cases in each band of the reference set's scores, if any has shifted."""
    say, shifts = words.say, words.report.shifts
    if not any(each.is_shifted for each in shifts.values()):
        return None
    name, largest = max(shifts.items(), key=lambda item: item[1].main_output.psi)
    bands = largest.main_output
    # A model with an output for each label has no one spread to draw, and hard answers have no bands.
    if bands.name or not bands.edges:
        return None
    shares = {each: shift.main_output.now for each, shift in shifts.items()}
    reference = next((each.name for each in sets if each.is_training), TEST)
    shares[reference] = bands.then
    drawn = _drawn([each for each in sets if each.name in shares])
    ticks = [(n + 1.0, words.score(float(f"{edge:.2g}"))) for n, edge in enumerate(bands.edges)]
    across = Axis(0, len(bands.then), names=ticks[:: -(-len(ticks) // _MOST_TICKS)])
    plot = Plot(words, across, Axis(0, min(1.0, 1.15 * max(max(each) for each in shares.values()))))
    for each, style in zip(drawn, SERIES_STYLES, strict=False):
        plot.steps(np.arange(len(bands.then) + 1), shares[each.name], style, each.shown_name)
    title = say(
        "The answers differ most on “{name}”, with a PSI of {psi}",
        name=short_name(name, 24),
        psi=words.figure(PSI, bands.psi),
    )
    return plot.chart(
        title,
        say("The model's answer, in bands"),
        say("Share of all {cases}", cases=words.cases),
        name="score_spread",
    )


def _curves(sets: Sequence[_Set], words: Wording) -> list[Chart]:
    say = words.say
    drawn = [
        (each.shown_name, each.curve) for each in _drawn(sets) if each.curve and has_both_classes(each.curve)
    ]
    if len(drawn) < 2:
        return []
    precision, roc = Plot(words, Axis(), Axis()), Plot(words, Axis(), Axis())
    for (name, curve), style in zip(drawn, SERIES_STYLES, strict=False):
        precision.steps(*precision_recall_steps(curve), style, name)
        roc.line(from_zero(along(curve, "fpr")), from_zero(along(curve, "recall")), style, name)
    recall = say("Recall (share of positives caught)")
    return [
        precision.chart(
            say("Precision against recall: it also depends on the rate of positives"),
            recall,
            words.metric("precision"),
            name="precision_recall",
        ),
        roc.chart(
            say("ROC curves: a higher one ranks the cases better"), words.metric("fpr"), recall, name="roc"
        ),
    ]


def folds(words: Wording) -> Section | None:
    say, report = words.say, words.report
    if not (groups := sorted(folds_of(report), key=lambda group: (len(group.name), group.name))):
        return None
    gated = [gate.metric for gate in report.gates if gate.threshold in (None, report.operating)]
    keys = _main_metrics([*gated[:2], fit_metric(report)], words)
    lead = words.sentences(
        say("The figures in this report pool the predictions of all folds."),
        say("They judge the way in which the model is trained, and not the final model."),
        say("The folds share most of their training data, so the pooled intervals are somewhat too narrow."),
    )
    return Section.of(
        say("Cross-validation"), lead, _fold_table(groups, keys, words), _fold_chart(groups, keys, words)
    )


def _fold_values(groups: Sequence[Group], key: str, words: Wording) -> list[float]:
    """Return each fold's figure, or none at all if one of them is undefined."""
    values = [value_of(figures_at(group.candidate, words.report.operating), key) for group in groups]
    known = [value for value in values if value is not None]
    return known if len(known) == len(values) > 1 and not any(group.pooled for group in groups) else []


def _fold_table(groups: Sequence[Group], keys: Sequence[str], words: Wording) -> Table:
    say = words.say

    def cells(figures: Figures) -> list[Cell]:
        return [bare_cell(words, "rows", figures["rows"]), *(_figure(figures, key, words) for key in keys)]

    rows = [named_row(say("All folds pooled"), *cells(words.figures), kind="main")]
    for group in groups[:_MOST_FOLDS]:
        rows.append(
            named_row(words.group(group), *cells(figures_at(group.candidate, words.report.operating)))
        )
    values = {key: _fold_values(groups, key, words) for key in keys}
    means = (Cell(words.figure(key, float(np.mean(each)) if each else None)) for key, each in values.items())
    spreads = (Cell(words.distance(key, stdev(each)) if each else UNDEFINED) for key, each in values.items())
    rows += [
        named_row(say("Mean of the folds"), Cell(), *means),
        named_row(say("Standard deviation"), Cell(), *spreads),
    ]
    note = words.sentences(
        say("Small figures are 95% intervals."),
        say(
            "The first {shown:count} of {total:count} folds are shown; metrics.csv has all.",
            shown=_MOST_FOLDS,
            total=len(groups),
        )
        if len(groups) > _MOST_FOLDS
        else "",
    )
    head = [say("Fold"), words.rows_heading, *map(words.metric, keys)]
    return Table(
        say("The pooled figures beside each fold's"), head, rows, note, inline=len(keys) < _MOST_METRICS
    )


def _fold_chart(groups: Sequence[Group], keys: Sequence[str], words: Wording) -> Chart | None:
    if not (keys and (values := _fold_values(groups, key := keys[0], words))):
        return None
    named = [
        (words.group(group, 10), figures_at(group.candidate, words.report.operating).get(key, Estimate()))
        for group in groups
    ]
    plot = trend_plot(
        key, named, words, (WIDE[0], 80), words.metric(key), words.value(key), words.say("All folds pooled")
    )
    title = words.say(
        "{measure} runs from {low} to {high} across the folds",
        measure=words.metric(key),
        low=words.figure(key, min(values)),
        high=words.figure(key, max(values)),
    )
    return plot.chart(title, words.say("Fold"), words.metric(key), name="fold_chart")
