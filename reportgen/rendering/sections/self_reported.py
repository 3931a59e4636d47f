"""What a document says of a model whose run holds only its own figures."""

from collections.abc import Mapping

from reportgen.rendering.cells import text_cell
from reportgen.rendering.document import Cell, Entry, Row, Section, Table
from reportgen.rendering.sections.audit import withheld_parameters
from reportgen.rendering.sections.criteria import further_note, gate_status, requirement_cell
from reportgen.rendering.sections.first_page import answer_area, headed, masthead, risks_and_limits, verdict
from reportgen.rendering.sections.signing import Signing
from reportgen.rendering.words.gate_text import gate_text
from reportgen.rendering.words.summary import Summary
from reportgen.rendering.words.user_text import short_name, shortened
from reportgen.rendering.words.wording import UNDEFINED, Wording
from reportgen.report.judgements import logged_run

_ON_PAGE_ONE, _MOST_GATES, _MOST_LISTED = 12, 4, 300


def summary(words: Wording) -> Summary:
    answer = words.say("Nothing here was measured for this report, so the model cannot pass.")
    detail = words.say("The training run logged these figures, and no predictions to check them by.")
    remedy = words.say("For a full report, ask the model's owner to log its predictions on test data.")
    return Summary(words.say("Self-reported"), answer, detail, words.sentences(answer, detail), remedy)


def first_page(words: Wording, signing: Signing) -> Section:
    say, metrics = words.say, _logged_metrics(words)
    left = len(metrics) - _ON_PAGE_ONE
    note = words.sentences(
        say("They have no margin of error, and may come from the data that the model was trained on."),
        say("{more:count} more are on the next page.", more=left) if left > 0 else "",
    )
    first = _in_two_columns(say("Figure"), dict(list(metrics.items())[:_ON_PAGE_ONE]), words, note)
    return Section.of(
        say("Decision"),
        "",
        masthead(words, words.title, signing, [Entry(say("Tested on"), say("Not known"))]),
        verdict(words, summary(words), "inconclusive"),
        *headed(say("What the training run says of itself"), first),
        *headed(say("What it had to achieve"), _criteria(words)),
        *risks_and_limits(words),
        answer_area(words, signing),
    )


def logged_values(words: Wording) -> Section:
    """Return the run's parameters, and all its metrics if page 1 had no room for them."""
    say, metrics = words.say, _logged_metrics(words)
    parameters = {name: shortened(value, 40) for name, value in logged_run(words.report).parameters.items()}
    all_metrics = _in_two_columns(say("Figure"), metrics, words) if len(metrics) > _ON_PAGE_ONE else None
    logged = say("As the run logged them.") if parameters else ""
    return Section.of(
        say("Logged figures and parameters") if all_metrics else say("Parameters"),
        words.sentences(logged, withheld_parameters(words)) or say("The run logged no parameters."),
        all_metrics,
        _in_two_columns(say("Parameter"), parameters, words),
    )


def _logged_metrics(words: Wording) -> dict[str, str]:
    metrics = logged_run(words.report).metrics
    # Figures from the training rows say least about the model, so they come last.
    names = sorted(metrics, key=lambda name: "train" in name.casefold())
    return {name: _number(metrics[name], words) for name in names}


def _number(value: float | None, words: Wording) -> str:
    if value is None:
        return UNDEFINED
    return words.language.count(value) if value.is_integer() or abs(value) >= 1000 else words.score(value)


def _in_two_columns(heading: str, items: Mapping[str, str], words: Wording, note: str = "") -> Table:
    pairs = [[text_cell(short_name(name, 36)), Cell(value)] for name, value in items.items()][:_MOST_LISTED]
    half, blank = -(-len(pairs) // 2), [text_cell(""), Cell()]
    rows = [Row([*left, *right]) for left, right in zip(pairs[:half], [*pairs[half:], blank], strict=False)]
    more = words.more_in_json(len(items) - len(pairs))
    return Table("", [heading, words.say("Value")] * 2, rows, more or note)


def _criteria(words: Wording) -> Table:
    say, gates = words.say, words.report.gates
    rows = [
        Row([requirement_cell(gate_text(gate, words), words), gate_status(gate, words)])
        for gate in gates[:_MOST_GATES]
    ]
    return Table("", [say("Criterion"), say("Status")], rows, further_note(len(gates) - len(rows), words))
