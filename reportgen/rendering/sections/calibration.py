"""Whether a score of 0.8 means 80%: over all cases, band by band, and in each group and period."""

from reportgen.findings.about_model import MISCALIBRATED_GROUP
from reportgen.rendering.cells import figure_cell, named_row
from reportgen.rendering.charts.axes import Axis
from reportgen.rendering.charts.chart import Chart
from reportgen.rendering.charts.plot import Plot
from reportgen.rendering.document import Cell, Row, RowKind, Section, Table, in_pairs
from reportgen.rendering.words.summary import calibration_conclusion
from reportgen.rendering.words.wording import CalibrationWords, Wording
from reportgen.report.figures import Estimate, Figures
from reportgen.report.judgements import least_calibrated, slopes_that_are_off, value_of
from reportgen.report.model import Calibration
from reportgen.resources import translatable as _

_FIGURES = ("observed_expected", "calibration_slope", "calibration_intercept")
_FAULTS = {"level": _("clearly off"), "steep": _("too cautious"), "flat": _("too confident")}
_MOST_GROUPS = 8
# In a band that expects fewer positives than this, one case more or less would throw the ratio off the chart.
_FEWEST_EXPECTED = 5


def calibration(words: Wording) -> Section | None:
    say, found, chances = words.say, words.report.calibration, words.task.calibration
    if found is None or chances is None:
        return None
    totals = {
        "expected": words.count(round(found.expected, 0 if found.expected >= 10 else 4)),
        "observed": words.count(found.observed),
    }
    return Section.of(
        say("Calibration"),
        words.sentences(calibration_conclusion(words), say(chances.totals, **totals)),
        *in_pairs(_reliability(found, chances, words), _ratios(found, chances, words)),
        _by_group(words),
    )


def _reliability(found: Calibration, chances: CalibrationWords, words: Wording) -> Chart:
    """Draw observed against expected rates. The axes end at the highest band, to suit rare outcomes."""
    top = min(1.0, 1.1 * max(max(each.expected, each.observed.high or 0) for each in found.bins)) or 1.0
    axis = Axis.of_chances([each.expected for each in found.bins], top, words.language)
    say, plot = words.say, Plot(words, axis, axis)
    plot.intervals(
        [each.expected for each in found.bins], [each.observed for each in found.bins], say("Observed")
    )
    plot.line([0, top], [0, top], "reference", say("Perfect"))
    ratio, interval = words.figure("lift", found.ratio.value, 2), words.interval("lift", found.ratio, 2)
    title = say("Observed is {ratio} times expected", ratio=ratio)
    if found.ratio.value is None:
        title = say("Observed against expected")
    elif interval:
        title = say("Observed is {ratio} times expected ({interval})", ratio=ratio, interval=interval)
    return plot.chart(title, say(chances.axis), say("How often it came true"), name="reliability")


def _ratios(found: Calibration, chances: CalibrationWords, words: Wording) -> Chart | None:
    """Draw observed over expected for each band.

    As a ratio, an error in a small chance shows as clearly as one in a large chance.
    """
    bins = [each for each in found.bins if each.expected * each.cases >= _FEWEST_EXPECTED]
    if len(bins) < 2:
        return None
    ratios = [Estimate.of(*(float(end) / each.expected for end in each.observed.numbers)) for each in bins]
    names = [(n, words.share(each.expected, 0)) for n, each in enumerate(bins)][:: -(-len(bins) // 5)]
    say, across = words.say, Axis(-0.5, len(bins) - 0.5, names=names)
    plot = Plot(words, across, Axis.around(words.definition("observed_expected"), ratios, 1.0))
    plot.intervals(range(len(bins)), ratios, say("Observed"))
    plot.level(1, say("Perfect"))
    values = [each.value or 0 for each in ratios]
    low, high = (words.language.number(end, 2) for end in (min(values), max(values)))
    title = say("Band by band, that runs from {low} to {high}", low=low, high=high)
    if len(bins) < len(found.bins):
        title = say("In bands that expect five or more, it is {low} to {high}", low=low, high=high)
    return plot.chart(title, say(chances.axis), words.metric("observed_expected"), name="observed_expected")


def _rates(figures: Figures) -> tuple[float, float]:
    """Return the rate of positives that the scores predict, and the true rate."""
    expected, ratio = (value_of(figures, key) or 0.0 for key in ("mean_probability", "observed_expected"))
    return expected, min(expected * ratio, 1.0)


def _by_group(words: Wording) -> Table | None:
    report, say = words.report, words.say
    if value_of(report.candidate.overall, "observed_expected") is None:
        return None
    if not (groups := least_calibrated(report)):
        return None
    found = (each.values for each in report.findings if each.code == MISCALIBRATED_GROUP.code)
    wrong_level = {(values["slice"], values["group"]) for values in found}
    overall, *slopes = slopes_that_are_off(
        [report.candidate.overall, *(group.candidate.overall for _one, group in groups)]
    )

    def row(name: str, figures: Figures, fault: str | None, kind: RowKind = "") -> Row:
        rates = [Cell(words.figure("prevalence", rate)) for rate in _rates(figures)]
        cells = [figure_cell(words, key, figures.get(key), decimals=2) for key in _FIGURES]
        detail = say(_FAULTS[fault]) if fault else ""
        return named_row(name, *rates, *cells, detail=detail, kind=kind or ("weak" if fault else ""))

    faults = [
        (one, group, "level" if (one.name, group.name) in wrong_level else slope)
        for (one, group), slope in zip(groups, slopes, strict=True)
    ]
    rows = [row(say("All cases"), report.candidate.overall, overall, "main")]
    for one, group, fault in sorted(faults, key=lambda each: each[2] is None)[:_MOST_GROUPS]:
        rows.append(row(words.place(one.name, words.group(group)), group.candidate.overall, fault))
    is_off_overall = report.calibration and report.calibration.conclusion not in ("calibrated", "unclear")
    title = _("No group's chances are further off than luck could explain")
    if off := sum(fault is not None for *_place, fault in faults):
        title = _("The chances are clearly off in {groups:count} of {total:count} groups")
    elif overall or is_off_overall:
        title = _("The chances are off over all cases, and no one group stands out")
    note = words.sentences(
        say("Ideal are a ratio of 1, a slope of 1 and an intercept of 0."),
        say("A slope above 1 means that the chances are too cautious, and one below 1 too confident."),
        say("These are the groups furthest off; metrics.csv has all.") if len(groups) > _MOST_GROUPS else "",
    )
    head = [say("Group"), words.metric("mean_probability"), say("True rate"), *map(words.metric, _FIGURES)]
    return Table(say(title, groups=off, total=len(groups)), head, rows, note, inline=True, kind="groups")
