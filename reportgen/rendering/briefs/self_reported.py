"""What a document says of a model whose run holds only its own figures."""

from collections.abc import Mapping

from reportgen.rendering.briefs.brief import Block, Brief
from reportgen.rendering.exhibits import Cell, Row, Section, Table, text_cell
from reportgen.rendering.sections.audit import withheld_parameters
from reportgen.rendering.sections.criteria import gate_status
from reportgen.rendering.words.gates import gate_text
from reportgen.rendering.words.summary import Summary
from reportgen.rendering.words.task_view import TaskView
from reportgen.rendering.words.user_text import short_name, shortened
from reportgen.rendering.words.wording import UNDEFINED, Wording
from reportgen.report.judgements import logged_run

_ON_PAGE_ONE, _MOST_GATES, _MOST_LISTED = 12, 4, 300


def _nothing(words: Wording) -> str:
    return ""


UNMEASURED = TaskView[Wording](
    run_metrics=(),
    headline_metrics=(),
    key_metrics=(),
    group_metrics=(),
    champion_metrics=(),
    plain_names={},
    baseline=((), ""),
    cases=_nothing,
    truth=_nothing,
    output=_nothing,
    outcome=_nothing,
    no_weak_group=_nothing,
    sections=(),
)


def summary(words: Wording) -> Summary:
    answer = words.say("Nothing here was measured for this report, so the model cannot pass.")
    detail = words.say("The training run logged these figures, and no predictions to check them by.")
    remedy = words.say("For a full report, ask the model's owner to log its predictions on test data.")
    return Summary(words.say("Self-reported"), answer, detail, words.sentences(answer, detail), remedy)


def brief(words: Wording) -> Brief:
    say, run = words.say, logged_run(words.report)
    # What was measured on the training rows says least.
    names = sorted(run.metrics, key=lambda name: "train" in name.casefold())
    metrics = {name: _number(run.metrics[name], words) for name in names}
    parameters = {name: shortened(value, 40) for name, value in run.parameters.items()}
    note = words.sentences(
        say("They have no margin of error, and may come from the data that the model was trained on."),
        say("{more:count} more are on the next page.", more=len(names) - _ON_PAGE_ONE)
        if len(names) > _ON_PAGE_ONE
        else "",
    )
    first = _in_two_columns(say("Figure"), dict(list(metrics.items())[:_ON_PAGE_ONE]), words, note)
    exhibits = [
        _in_two_columns(say("Figure"), metrics, words) if len(names) > _ON_PAGE_ONE else None,
        _in_two_columns(say("Parameter"), parameters, words),
    ]
    logged = say("As the run logged them.") if parameters else ""
    lead = words.sentences(logged, withheld_parameters(words)) or say("The run logged no parameters.")
    heading = say("Logged figures and parameters") if exhibits[0] else say("Parameters")
    return Brief(
        title=say("Model sign-off report"),
        subject=words.model,
        facts=[(say("Tested on"), say("Not known"))],
        status="inconclusive",
        blocks=[Block(say("What the training run says of itself"), [first]), *_criteria(words)],
        sections=[Section("logged", heading, lead, exhibits)],
        metrics=(),
        has_criteria=True,
    )


def _number(value: float | None, words: Wording) -> str:
    if value is None:
        return UNDEFINED
    return words.language.count(value) if value.is_integer() or abs(value) >= 1000 else words.score(value)


def _in_two_columns(heading: str, items: Mapping[str, str], words: Wording, note: str = "") -> Table:
    pairs = [[text_cell(short_name(name, 36)), Cell(value)] for name, value in items.items()][:_MOST_LISTED]
    half, blank = -(-len(pairs) // 2), [text_cell(""), Cell()]
    rows = [Row([*left, *right]) for left, right in zip(pairs[:half], [*pairs[half:], blank], strict=False)]
    more = words.say("{more:count} more in report.json", more=len(items) - len(pairs))
    return Table("", [heading, words.say("Value")] * 2, rows, more if len(items) > len(pairs) else note)


def _criteria(words: Wording) -> list[Block]:
    say, gates, rows = words.say, words.report.gates, []
    for gate in gates[:_MOST_GATES]:
        text = gate_text(gate, words)
        asked = text_cell(text.plain_measure, say("Must be {requirement}", requirement=text.requirement))
        rows.append(Row([asked, gate_status(gate, words)]))
    left = len(gates) - len(rows)
    note = say("Further criteria in the full report: {more:count}.", more=left) if left else ""
    table = Table("", [say("Criterion"), say("Status")], rows, note)
    return [Block(say("What it had to achieve"), [table])] if gates else []
