"""What a document says of a model whose run holds only its own figures."""

from collections.abc import Mapping
from typing import NamedTuple

from reportgen.rendering.cells import named_row, text_cell
from reportgen.rendering.document import Cell, Entry, Row, Section, Table
from reportgen.rendering.sections.criteria import further_note, gate_status, requirement_cell
from reportgen.rendering.sections.first_page import answer_area, headed, masthead, risks_and_limits, verdict
from reportgen.rendering.sections.metric_pairs import PairedMetric, paired_metrics, set_headings
from reportgen.rendering.sections.signing import Signing
from reportgen.rendering.words.gate_text import gate_text
from reportgen.rendering.words.summary import Summary
from reportgen.rendering.words.user_text import short_name
from reportgen.rendering.words.wording import UNDEFINED, Wording
from reportgen.report.judgements import logged_run

_ROWS_ON_PAGE_ONE, _MOST_GATES, _MOST_LISTED = 6, 4, 300


class _Logged(NamedTuple):
    """Some of the run's metrics: those that it logged for several data sets, and the names of the rest."""

    paired: list[PairedMetric]
    single: list[str]

    @property
    def figures(self) -> int:
        return sum(len(one.names) for one in self.paired) + len(self.single)

    def on_page_one(self) -> "_Logged":
        if not self.paired:
            return _Logged([], self.single[: 2 * _ROWS_ON_PAGE_ONE])
        # A second table needs room for its head and at least two figures.
        paired = self.paired[: _ROWS_ON_PAGE_ONE - (2 if self.single else 0)]
        return _Logged(paired, self.single[: 2 * max(_ROWS_ON_PAGE_ONE - 1 - len(paired), 0)])


def summary(words: Wording) -> Summary:
    answer = words.say("Nothing here was measured for this report, so the model cannot pass.")
    detail = words.say("The training run logged these figures, and no predictions to check them by.")
    remedy = words.say("For a full report, ask the model's owner to log its predictions on test data.")
    if words.report.account and words.report.account.can_be_scored:
        command = f"reportgen run --model {words.report.settings.model.uri} --predict --label COLUMN"
        remedy = words.say(
            "The run logged a model and a test set, so this would make a full report: {command}",
            command=command,
        )
    return Summary(words.say("Self-reported"), answer, detail, words.sentences(answer, detail), remedy)


def first_page(words: Wording, signing: Signing) -> Section:
    say, metrics = words.say, _logged_metrics(words)
    shown = metrics.on_page_one()
    left = metrics.figures - shown.figures
    note = words.sentences(
        say("They have no margin of error, and may come from the data that the model was trained on."),
        say("Figures in one row are matched by their names alone.") if shown.paired else "",
        say("{more:count} more are on the next page.", more=left) if left > 0 else "",
    )
    tables = _tables(shown, words, note)
    return Section.of(
        say("Decision"),
        "",
        masthead(words, words.title, signing, [Entry(say("Tested on"), say("Not known"))]),
        verdict(words, summary(words), "inconclusive"),
        *headed(say("What the training run says of itself"), next(iter(tables), None)),
        *tables[1:],
        *headed(say("What it had to achieve"), _criteria(words)),
        *risks_and_limits(words),
        answer_area(words, signing),
    )


def logged_values(words: Wording) -> Section | None:
    """Return all the run's metrics, if page 1 had no room for them."""
    if (metrics := _logged_metrics(words)).on_page_one() == metrics:
        return None
    return Section.of(
        words.say("Logged figures"), words.say("As the run logged them."), *_tables(metrics, words)
    )


def _logged_metrics(words: Wording) -> _Logged:
    metrics = logged_run(words.report).metrics
    paired = paired_metrics(metrics)
    taken = {name for one in paired for name in one.names.values()}
    # Figures from the training rows say least about the model, so they come last.
    names = sorted(metrics, key=lambda name: "train" in name.casefold())
    return _Logged(paired, [name for name in names if name not in taken])


def _tables(logged: _Logged, words: Wording, note: str = "") -> list[Table]:
    """Return a table of the paired metrics and one of the rest, where there are any. The note comes last."""
    metrics = logged_run(words.report).metrics
    single = {name: _number(metrics[name], words) for name in logged.single}
    tables = (
        _side_by_side(logged.paired, words, "" if single else note),
        _one_by_one(single, words, note),
    )
    return [table for table in tables if table]


def _side_by_side(paired: list[PairedMetric], words: Wording, note: str) -> Table:
    metrics, listed = logged_run(words.report).metrics, paired[:_MOST_LISTED]
    sets = {key: text for key, text in set_headings(words).items() if any(key in one.names for one in listed)}

    def cell(name: str | None) -> Cell:
        return Cell(words.say("not logged") if name is None else _number(metrics[name], words))

    rows = [
        Row([text_cell(short_name(one.metric, 36)), *(cell(one.names.get(key)) for key in sets)])
        for one in listed
    ]
    more = words.more_in_json(len(paired) - len(listed))
    return Table("", [words.say("Self-reported figure"), *sets.values()], rows, more or note)


def _number(value: float | None, words: Wording) -> str:
    if value is None:
        return UNDEFINED
    return words.language.count(value) if value.is_integer() or abs(value) >= 1000 else words.score(value)


def _one_by_one(values: Mapping[str, str], words: Wording, note: str) -> Table:
    """Give each figure a row of its own, since a phone and a screen reader name a row by its first cell."""
    rows = [named_row(short_name(name, 72), Cell(value)) for name, value in values.items()][:_MOST_LISTED]
    more = words.more_in_json(len(values) - len(rows))
    return Table("", [words.say("Figure"), words.say("Value")], rows, more or note, inline=True)


def _criteria(words: Wording) -> Table:
    say, gates = words.say, words.report.gates
    rows = [
        Row([requirement_cell(gate_text(gate, words), words), gate_status(gate, words)])
        for gate in gates[:_MOST_GATES]
    ]
    return Table("", [say("Criterion"), say("Status")], rows, further_note(len(gates) - len(rows), words))
