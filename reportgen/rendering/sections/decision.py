"""Page 1, for a reader with one minute and no statistics."""

from dataclasses import dataclass
from pathlib import PurePath

from reportgen.rendering.exhibits import Cell, Row, Table, bare_cell, text_cell
from reportgen.rendering.sections.decision_notes import points
from reportgen.rendering.sections.multiclass.classes import weakest_classes
from reportgen.rendering.words.findings import headline_findings
from reportgen.rendering.words.gates import gate_text, plain_name
from reportgen.rendering.words.scaled_counts import outcome
from reportgen.rendering.words.user_text import short_name, shortened
from reportgen.rendering.words.wording import Wording, value_of
from reportgen.report.gates import Gate, worst_first

_MOST_GATES = 5
_MOST_CLASSES = 3
_FEW_LINES = 12
_KEY_METRICS = ("recall", "precision", "average_precision")
_KEY_CLASS_METRICS = ("recall_macro", "f1_macro", "accuracy")


@dataclass(frozen=True)
class Split:
    """A bar in two parts: what went right, and what went wrong."""

    title: str
    share: float
    right: str
    wrong: str


def decision(words: Wording) -> dict[str, object]:
    report, model = words.report, words.report.settings.model
    gates = worst_first(report.gates)
    shown, left = headline_findings(words)
    conclusions = points(words, {finding.code for finding in shown})
    return {
        "title": words.title,
        "model": words.model,
        "name": words.model_name,
        "version": model.version and words.say("Version {version}", version=short_name(model.version, 20)),
        "purpose": shortened(model.purpose or "", 240),
        "owner": short_name(model.owner or "", 60),
        "tested_on": _tested_on(words),
        "date": words.language.date(report.created),
        "confidentiality": shortened(report.settings.report.confidentiality or "", 90),
        "splits": _class_splits(words) if report.multiclass else _binary_splits(words),
        "baseline": _baseline(words),
        "gates": [gate_text(gate, words) for gate in gates[:_MOST_GATES]],
        "key_figures": None if gates else _key_figures(words),
        "gates_note": _gates_note(gates, words),
        "conclusions": conclusions,
        "roomy": min(len(gates) or 4, _MOST_GATES)
        + len(conclusions)
        + 2 * len(shown)
        + len(report.settings.report.signers)
        <= _FEW_LINES,
        "findings": shown,
        "more_findings": left,
    }


def _tested_on(words: Wording) -> str:
    rows = value_of(words.figures, "rows") or 0
    origin = words.report.data.origins.get("test")
    if origin is None or not (origin.sha256 or origin.run):
        return words.say("{rows:count} {cases}", rows=rows, cases=words.cases)
    source = origin.location if origin.version else PurePath(origin.location).name
    return words.say(
        "{rows:count} {cases} ({source})", rows=rows, cases=words.cases, source=short_name(source, 36)
    )


def _key_figures(words: Wording) -> Table:
    """What stands in for the criteria when there are none."""
    say, report = words.say, words.report
    found = report.baselines
    baseline = found.get("majority") or found.get("random") or found.get("nothing") or {}
    rows = [
        Row(
            [
                text_cell(plain_name(key, words)),
                bare_cell(words, key, words.figures[key]),
                Cell(words.interval(key, words.figures[key])),
                bare_cell(words, key, baseline.get(key)),
            ]
        )
        for key in (_KEY_CLASS_METRICS if report.multiclass else _KEY_METRICS)
        if value_of(words.figures, key) is not None
    ]
    against = say("Always the commonest class") if report.multiclass else say("At random")
    return Table("", [say("Measure"), say("Result"), say("Likely range"), against], rows, inline=True)


def _gates_note(gates: list[Gate], words: Wording) -> str:
    say, shown, notes = words.say, gates[:_MOST_GATES], []
    if unsettled := next((gate for gate in shown if gate.status == "inconclusive"), None):
        notes.append(say("Inconclusive: the test cannot show whether the true figure meets the limit."))
        if unsettled.more_cases:
            more = unsettled.more_cases
            notes.append(
                say("About {more:count} more test cases would decide it, if the result holds.", more=more)
            )
    if not all(gate.blocking for gate in shown):
        notes.append(say("Advisory criteria do not count towards the verdict."))
    if len(gates) > len(shown):
        notes.append(say("Further criteria in the full report: {more:count}.", more=len(gates) - len(shown)))
    return words.sentences(*notes)


def _binary_splits(words: Wording) -> list[Split]:
    if (counted := outcome(words)) is None:
        return []
    say, number = words.say, words.language.number
    tp, fp, fn, _tn = counted.counts
    caught, alarms, missed, positives, flagged = (
        number(count, counted.decimals) for count in (tp, fp, fn, tp + fn, tp + fp)
    )
    # Scaled counts are rounded, so a share with decimals would not match them.
    decimals = 1 if counted.is_actual else 0
    splits = []
    if (recall := value_of(words.figures, "recall")) is not None:
        title = say("Of {count} {cases}", count=positives, cases=words.positives)
        right = say("{count} caught ({share})", count=caught, share=words.share(recall, decimals))
        splits.append(Split(title, recall, right, say("{count} missed", count=missed)))
    if (precision := value_of(words.figures, "precision")) is not None:
        title = say("Of {count} flagged", count=flagged)
        right = say("{count} correct ({share})", count=caught, share=words.share(precision, decimals))
        wrong = words.say_counted(
            "{alarms} false alarm", "{alarms} false alarms", 1 if alarms == "1" else 2, alarms=alarms
        )
        splits.append(Split(title, precision, right, wrong))
    return splits


def _class_splits(words: Wording) -> list[Split]:
    splits = []
    for name in weakest_classes(words.report)[:_MOST_CLASSES]:
        if (recall := value_of(words.report.candidate.classes[name].overall, "recall")) is not None:
            title = words.say("Class “{name}”", name=short_name(name, 24))
            right = words.say("{share} recognised", share=words.share(recall))
            splits.append(
                Split(title, recall, right, words.say("{share} missed", share=words.share(1 - recall)))
            )
    return splits


def _baseline(words: Wording) -> str:
    report, say = words.report, words.say
    if report.multiclass:
        wrong = value_of(report.baselines.get("majority", {}), "accuracy")
        return words.sentences(
            say("These are the weakest of {classes:count} classes.", classes=len(report.data.classes))
            if len(report.data.classes) > _MOST_CLASSES
            else None,
            None
            if wrong is None
            else say("Always answering the commonest class would get {share:share} wrong.", share=1 - wrong),
        )
    if outcome(words) is None:
        auc = value_of(words.figures, "roc_auc")
        if auc is None:
            return ""
        return say(
            "Given one of the {positives} and one other case, the model ranks them the right way round "
            "{auc:share} of the time. Guessing would manage 50%.",
            positives=words.positives,
            auc=auc,
        )
    if not (chance := value_of(report.baselines.get("random", {}), "recall")):
        return ""
    return say(
        "For comparison, flagging as many at random would catch {share:share} of the {positives}.",
        share=chance,
        positives=words.positives,
    )
