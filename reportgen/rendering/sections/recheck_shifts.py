"""What has changed in a recheck's data: the model's answers, the mix of groups, and the labels."""

import numpy as np

from reportgen.rendering.cells import (
    text_cell,
)
from reportgen.rendering.charts.axes import Axis
from reportgen.rendering.charts.chart import Chart
from reportgen.rendering.charts.plot import WIDE, Plot
from reportgen.rendering.document import (
    Cell,
    Row,
    Section,
    Table,
)
from reportgen.rendering.words.user_text import short_name
from reportgen.rendering.words.wording import Wording
from reportgen.report.recheck import Coverage, Recheck, Shift

_MOST_ROWS, _MOST_MOVED, _MOST_TICKS = 12, 6, 6


def recheck_of(words: Wording) -> Recheck:
    assert words.report.recheck is not None
    return words.report.recheck


def shifts(words: Wording) -> Section:
    say, recheck = words.say, recheck_of(words)
    outputs = sorted(recheck.outputs, key=lambda each: (not each.is_shifted, -each.psi))
    has_moved, mixed = outputs[0].is_shifted, [each for each in recheck.groups if each.is_shifted]
    lead = words.sentences(
        say("The model's answers have shifted.")
        if has_moved
        else say("The model's answers have not clearly shifted."),
        say("The mix of cases has shifted.") if mixed else "",
        say("A shift shows that the cases have changed, not by itself that the model is worse."),
    )
    named = [(_output_name(each, words), each) for each in outputs[:_MOST_ROWS]]
    named += [(say("Mix of “{name}”", name=short_name(each.name, 28)), each) for each in recheck.groups]
    drawn = next((each for each in outputs if each.edges), None)
    moved = [(name, each) for name, each in named if each.bins and (each.is_shifted or not drawn)][:3]
    return Section.of(
        say("What has shifted"),
        lead,
        _histogram(drawn, words) if drawn else None,
        _stability_table(named, words),
        *(_moved(*each, words) for each in moved),
    )


def missing_outcomes(words: Wording) -> Section | None:
    say, labels = words.say, recheck_of(words).labels
    if labels.labelled in (0, labels.cases):
        return None
    lead = words.sentences(
        say(
            "{missing:count} of {cases:count} cases have no outcome yet.",
            missing=labels.cases - labels.labelled,
            cases=labels.cases,
        ),
        say("Some kinds of case lack it far more often than others, so the figures would lean one way.")
        if labels.gaps
        else say("No kind of case is shown to lack it more often than the rest."),
    )
    gaps = [each for each in labels.gaps if each.by != "output"]
    rows = [
        Row(
            [
                text_cell(_kind_of_case(each, words)),
                *(Cell(words.language.count(count)) for count in (each.cases, each.labelled)),
                Cell(words.share(each.share)),
            ],
            "weak" if each in gaps else "",
        )
        for each in list(dict.fromkeys([*gaps, *labels.coverage]))[:_MOST_ROWS]
    ]
    head = [say("Kind of case"), words.metric("rows"), say("With an outcome"), say("Share")]
    note = words.sentences(
        say("Those in bold have clearly fewer than the rest.") if gaps else "",
        say("Whether an outcome is known also depends on the model's answer.")
        if len(gaps) < len(labels.gaps)
        else "",
    )
    return Section.of(say("Missing outcomes"), lead, Table("", head, rows, note))


def _kind_of_case(coverage: Coverage, words: Wording) -> str:
    if coverage.by == "group":
        return words.place(coverage.name, coverage.part or words.say("Other"))
    return (
        words.say("Flagged by the model") if coverage.part == "flagged" else words.say("Cleared by the model")
    )


def _output_name(shift: Shift, words: Wording) -> str:
    has_scores = shift.edges and words.report.data.scale
    name = words.say("Scores") if has_scores else words.say("The model's answers")
    return (
        words.say("{name} for “{label}”", name=name, label=short_name(shift.name, 28)) if shift.name else name
    )


def _stability_table(named: list[tuple[str, Shift]], words: Wording) -> Table:
    say, number = words.say, words.language.number
    rows = [
        Row(
            [
                text_cell(name),
                Cell(number(each.psi)),
                Cell(number(each.chance)),
                Cell(say("Shifted"), kind="text", status="warning")
                if each.is_shifted
                else Cell(say("No clear shift"), kind="text", status="unclear"),
            ]
        )
        for name, each in named
    ]
    note = say(
        "The population stability index (PSI) is 0 if nothing has moved. A shift needs more than 0.1, and "
        "more than chance alone can give."
    )
    return Table("", [say("What"), say("PSI"), say("Chance alone"), say("Reading")], rows, note)


def _histogram(shift: Shift, words: Wording) -> Chart:
    """Draw the share of cases in each band, then and now.

    The outer bands are open, so no case falls off the chart.
    """
    say, bands = words.say, np.arange(len(shift.then), dtype=np.float64)
    ticks = [(n + 0.5, words.score(float(f"{edge:.3g}"))) for n, edge in enumerate(shift.edges)]
    top = Axis(0, min(1.0, 1.15 * max(*shift.then, *shift.now)))
    across = Axis(-0.5, len(bands) - 0.5, names=ticks[:: -(-len(ticks) // _MOST_TICKS)])
    plot = Plot(words, across, top, WIDE)
    plot.bars(bands - 0.2, np.array(shift.then), 0.38, "third", say("Then"))
    plot.bars(bands + 0.2, np.array(shift.now), 0.38, "main", say("Now"))
    then, now = (1 - np.cumsum(shares[:-1]) for shares in (shift.then, shift.now))
    at = int(np.abs(now - then).argmax())
    title = say(
        "{now} of {cases} are now at or above {edge}, against {then} before",
        **{
            name: words.share(max(float(above[at]), 0.0), 0) for name, above in (("now", now), ("then", then))
        },
        cases=words.cases,
        edge=ticks[at][1],
    )
    across_title = say("{name}, in the earlier test's bands", name=_output_name(shift, words))
    return plot.chart(title, across_title, say("Share of all {cases}", cases=words.cases))


def _moved(name: str, shift: Shift, words: Wording) -> Table:
    say, parts = words.say, zip(shift.bins, shift.then, shift.now, strict=True)
    rows = [
        Row(
            [
                text_cell(short_name(part, 36) or say("Other")),
                *(Cell(words.share(share)) for share in (then, now)),
                Cell(words.difference("flag_rate", now - then)),
            ]
        )
        for part, then, now in sorted(parts, key=lambda each: -abs(each[2] - each[1]))[:_MOST_MOVED]
    ]
    title = say("{name}: the shares that moved most", name=name)
    return Table(title, [say("Group"), say("Then"), say("Now"), say("Difference")], rows)
