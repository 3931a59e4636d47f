"""What a binary report adds about the champion: both models at one workload, and where they disagree."""

from reportgen.rendering.cells import figure_cell, text_cell
from reportgen.rendering.document import Cell, Part, Row, Table
from reportgen.rendering.sections.champion import contrasts_table
from reportgen.rendering.tasks.binary.threshold_charts import decisions_name, thresholds_in_tables
from reportgen.rendering.words.summary import with_reading
from reportgen.rendering.words.wording import Wording
from reportgen.report.figures import Contrast
from reportgen.report.judgements import figures_at, value_of
from reportgen.report.model import Comparison


def at_same_workload(words: Wording) -> str:
    if (recall := _at_same_workload(words).get("recall")) is None:
        return ""
    stated = words.say(
        "At the same workload, this model catches {new} of the {positives} and the current one {old}.",
        new=words.figure("recall", recall.ours),
        old=words.figure("recall", recall.theirs),
        positives=words.positives,
    )
    return with_reading(stated, recall, words)


def champion_parts(words: Wording) -> list[Part | None]:
    if (comparison := words.report.comparison) is None:
        return []
    say, operating, note = words.say, words.operating, ""
    if operating and operating.value is not None and operating.champion_value is not None:
        note = say(
            "Elsewhere each model has its own threshold: {new} for this one and {old} for the current one.",
            new=words.score(operating.value),
            old=words.score(operating.champion_value),
        )
    title = say("If the current model flagged as many cases as this one")
    return [
        contrasts_table(title, list(_at_same_workload(words).values()), words, note),
        _changes(comparison, words),
    ]


def _at_same_workload(words: Wording) -> dict[str, Contrast]:
    report = words.report
    if not (equal := report.comparison and report.comparison.equal_workload.get(report.operating or "")):
        return {}
    keys = (key for key in ("precision", "recall") if value_of(equal.difference, key) is not None)
    return {
        key: Contrast.paired(words.definition(key), words.figures, equal.champion, equal.difference)
        for key in keys
    }


def _changes(comparison: Comparison, words: Wording) -> Table | None:
    report, say = words.report, words.say
    rows = []
    for name in thresholds_in_tables(report):
        if (changes := comparison.changes.get(name)) is None:
            continue
        counts = (
            changes.newly_caught,
            changes.newly_missed,
            changes.new_false_alarms,
            changes.false_alarms_removed,
        )
        difference = figures_at(comparison.difference, name)
        cells = [
            text_cell(words.threshold(name) or decisions_name(words)),
            *(Cell(words.count(count)) for count in counts),
            *(figure_cell(words, key, difference.get(key), signed=True) for key in ("precision", "recall")),
        ]
        rows.append(Row(cells, "main" if name == report.operating else ""))
    title = say("Cases that the two models decide differently")
    if main := comparison.changes.get(report.operating or ""):
        title = say(
            "Switching would newly catch {caught} of the {positives} and newly miss {missed}",
            caught=words.count(main.newly_caught),
            missed=words.count(main.newly_missed),
            positives=words.positives,
        )
    head = [
        say("Threshold") if report.thresholds else say("Model"),
        *(say("Newly caught"), say("Newly missed"), say("New false alarms"), say("False alarms removed")),
        *(say("Change in precision"), say("Change in recall")),
    ]
    return Table(title, head, rows, name="changed_decisions") if rows else None
