"""The parameters in which the runs differ, against their result."""

from reportgen.rendering.cells import (
    text_cell,
)
from reportgen.rendering.charts.axes import Axis
from reportgen.rendering.charts.chart import Chart
from reportgen.rendering.charts.plot import Plot
from reportgen.rendering.document import (
    Cell,
    Row,
    Section,
    Table,
    in_pairs,
)
from reportgen.rendering.sections.audit import withheld_parameters
from reportgen.rendering.sections.comparison import MOST_RUNS, ranking_of, run_name
from reportgen.rendering.words.user_text import short_name
from reportgen.rendering.words.wording import UNDEFINED, Wording
from reportgen.report.figures import Estimate
from reportgen.report.run_ranking import Ranked

_MOST_COLUMNS, _MOST_DRAWN, _MOST_TICKS, _FEWEST_RUNS_DRAWN = 5, 4, 4, 4


def run_parameters(words: Wording) -> Section | None:
    say, ranking = words.say, ranking_of(words)
    if not (names := ranking.differing_parameters):
        return None
    drawn = [name for name in names if _can_be_drawn(_values(name, ranking.runs), ranking.runs)]
    names = [*drawn, *(name for name in names if name not in drawn)]
    charts, shown = [_chart(name, words) for name in drawn[:_MOST_DRAWN]], names[:_MOST_COLUMNS]
    rows = [
        Row(
            [
                text_cell(run_name(run.name)),
                *(Cell(_shown(run.parameters.get(name), words, 16)) for name in shown),
                Cell(words.figure(ranking.metric, run.estimate.value)),
            ],
            "" if run.name in words.report.leaders else "muted",
        )
        for run in ranking.runs[:MOST_RUNS]
    ]
    note = (
        say("{more:count} more in report.json", more=len(names) - len(shown))
        if len(names) > len(shown)
        else ""
    )
    head = [say("Run"), *(short_name(name, 18) for name in shown), words.metric(ranking.metric)]
    return Section.of(
        say("What the runs differ in"),
        words.sentences(
            say("Runs may differ in several ways at once, so a pattern here does not show its cause."),
            withheld_parameters(words),
        ),
        *in_pairs(*charts),
        Table(say("Parameters, best run first"), head, rows, note, inline=True),
    )


def _number(text: str) -> float | None:
    try:
        return number if abs(number := float(text)) < float("inf") else None
    except ValueError:
        return None


def _values(name: str, runs: tuple[Ranked, ...]) -> list[str]:
    """Return the values that a parameter takes: the numbers in ascending order, and then the texts."""
    values = {run.parameters[name] for run in runs if name in run.parameters}
    return sorted(values, key=lambda text: (_number(text) is None, _number(text) or 0, text))


def _can_be_drawn(values: list[str], runs: tuple[Ranked, ...]) -> bool:
    has_order = all(_number(text) is not None for text in values)
    return len(runs) >= _FEWEST_RUNS_DRAWN and len(values) > 1 and (has_order or len(values) <= _MOST_TICKS)


def _shown(text: str | None, words: Wording, width: int) -> str:
    if text is None:
        return UNDEFINED
    number = _number(text) if len(text) > 8 and "." in text else None
    return short_name(text, width) if number is None else words.score(number)


def _chart(name: str, words: Wording) -> Chart:
    """Draw the results against one parameter.

    Its values are evenly spaced, as a search often tries powers of ten.
    """
    ranking = ranking_of(words)
    values, runs = _values(name, ranking.runs), [run for run in ranking.runs if name in run.parameters]
    ticks = [(n, _shown(text, words, 9)) for n, text in enumerate(values)][:: -(-len(values) // _MOST_TICKS)]
    results = [Estimate(run.estimate.value) for run in runs]
    margin = max(0.5, len(values) / 12)
    across = Axis(-margin, len(values) - 1 + margin, names=ticks)
    plot = Plot(words, across, Axis.around(words.definition(ranking.metric), results, None))
    for is_leader, key in ((False, words.say("Clearly behind")), (True, words.say("Leaders"))):
        if chosen := [run for run in runs if (run.name in words.report.leaders) == is_leader]:
            places = [values.index(run.parameters[name]) for run in chosen]
            plot.scatter(places, [run.estimate.value or 0.0 for run in chosen], key, is_faint=not is_leader)
    held = sorted({values.index(run.parameters[name]) for run in runs if run.name in words.report.leaders})
    said = [_shown(values[at], words, 16) for at in held]
    title = words.say("No leader has {name}", name=short_name(name, 24))
    if held:
        which = words.language.listed(said)
        if len(said) > 3 and _number(values[held[-1]]) is not None:
            which = words.say("{low} to {high}", low=said[0], high=said[-1])
        title = words.say("In the lead: {name} of {values}", name=short_name(name, 24), values=which)
    return plot.chart(title, short_name(name, 40), words.metric(ranking.metric))
