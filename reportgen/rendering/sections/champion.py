"""The model against the champion, on the same cases."""

from reportgen.rendering.charts.curves import has_both_classes, precision_recall_chart
from reportgen.rendering.charts.plot import WIDE
from reportgen.rendering.exhibits import Cell, Chart, Row, Table, figure_cell, text_cell
from reportgen.rendering.sections.marked_thresholds import marked, marked_points
from reportgen.rendering.sections.metric_tables import judging_keys
from reportgen.rendering.words.conclusions import against_champion
from reportgen.rendering.words.user_text import short_name
from reportgen.rendering.words.wording import Wording
from reportgen.report.figures import Contrast
from reportgen.report.judgements import figures_at, value_of
from reportgen.report.model import Comparison, Enclosure
from reportgen.resources import translatable as _

_HEADLINE_KEYS = frozenset(
    ["average_precision", "roc_auc", "brier", "log_loss", "flag_rate", "precision", "recall", "f1", "cost"]
)
_CHANGE_WORDS = {"better": _("Better"), "worse": _("Worse"), "unclear": _("No clear change")}
_CHANGE_STATUSES = {"better": "up", "worse": "down", "unclear": "level"}
_MOST_CROSSINGS = 3


def champion(words: Wording) -> dict[str, object] | None:
    if (comparison := words.report.comparison) is None:
        return None
    general = words.say("The champion is the current model. Both were judged on the same cases.")
    return {
        "lead": words.sentences(general, against_champion(words)),
        "differences": _differences(comparison, words),
        "chart": _curves(comparison, words),
        "changes": _changes(comparison, words),
    }


def _differences(comparison: Comparison, words: Wording) -> Table | None:
    report, say = words.report, words.say
    old, difference = (
        figures_at(each, report.operating) for each in (comparison.champion, comparison.difference)
    )
    shown = {*_HEADLINE_KEYS, *words.task.champion_metrics, *(gate.metric for gate in report.gates)}
    keys = [key for key in judging_keys([difference]) if key in shown or key.removesuffix("_macro") in shown]
    contrasts = {words.metric(key): Contrast.paired(key, words.figures, old, difference) for key in keys}
    if equal := comparison.equal_workload.get(report.operating or ""):
        for key in ("precision", "recall"):
            if value_of(equal.difference, key) is not None:
                label = say("{metric} at the same workload", metric=words.metric(key))
                contrasts[label] = Contrast.paired(key, words.figures, equal.champion, equal.difference)
    rows = [_row(label, contrast, words) for label, contrast in contrasts.items()]
    changes = [contrast.reading for contrast in contrasts.values()]
    title = say(
        _("Clearly better on {better:count} of {total:count} measures, clearly worse on {worse:count}")
        if "worse" in changes
        else _("Clearly better on {better:count} of {total:count} measures, clearly worse on none"),
        total=len(rows),
        better=changes.count("better"),
        worse=changes.count("worse"),
    )
    head = [say("Measure"), say("This model"), words.champion, say("Difference"), say("Reading")]
    note = say("A change is clear when its 95% interval excludes zero. “pts” are percentage points.")
    if words.operating and words.operating.value is not None and words.operating.champion_value is not None:
        thresholds = say(
            "The thresholds are {new} for this model and {old} for the current one.",
            new=words.score(words.operating.value),
            old=words.score(words.operating.champion_value),
        )
        note = words.sentences(note, thresholds)
    return Table(title, head, rows, note, inline=True) if rows else None


def _row(label: str, contrast: Contrast, words: Wording) -> Row:
    key, reading = contrast.metric, contrast.reading
    sides = [Cell(words.figure(key, value)) for value in (contrast.ours, contrast.theirs)]
    status = Cell(words.say(_CHANGE_WORDS[reading]), kind="text", status=_CHANGE_STATUSES[reading])
    return Row([text_cell(label), *sides, figure_cell(words, key, contrast.difference, signed=True), status])


def _changes(comparison: Comparison, words: Wording) -> Table | None:
    report, say = words.report, words.say
    letters = marked(report) if report.thresholds else {"": ""}
    rows = []
    for name, letter in letters.items():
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
            text_cell(short_name(name, 32) or say("This model"), badge=letter),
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
    return Table(title, head, rows) if rows else None


def _curves(comparison: Comparison, words: Wording) -> Chart | None:
    say, curve = words.say, words.report.curve
    if not (curve and comparison.curve and comparison.enclosure and has_both_classes(curve)):
        return None
    curves = [(say("This model"), curve), (words.champion, comparison.curve)]
    points = marked_points(words.report, "recall", "precision")
    note = say("Gaps in precision of less than one percentage point count as ties.")
    return precision_recall_chart(_enclosure(comparison.enclosure, words), curves, words, WIDE, points, note)


def _enclosure(enclosure: Enclosure, words: Wording) -> str:
    say, crossings, ahead = words.say, enclosure.crossings, enclosure.leader == "candidate"
    if enclosure.leader == "same":
        return say("The two precision-recall curves lie on top of each other")
    if not crossings and ahead:
        return say(
            "This model's curve encloses the current model's: it is at least as precise at every recall"
        )
    if not crossings:
        return say(
            "The current model's curve encloses this model's: it is at least as precise at every recall"
        )
    if len(crossings) > _MOST_CROSSINGS:
        return say(
            "Neither curve encloses the other: they cross {times:count} times from recall {first} to {last}",
            times=len(crossings),
            first=words.share(crossings[0], 0),
            last=words.share(crossings[-1], 0),
        )
    recalls = words.language.listed([words.share(recall, 0) for recall in crossings])
    if ahead:
        return say(
            "This model leads at low recall; the curves cross at a recall of {recalls}", recalls=recalls
        )
    return say(
        "The current model leads at low recall; the curves cross at a recall of {recalls}", recalls=recalls
    )
