"""Page 1 of a recheck: whether what was approved still holds."""

from dataclasses import replace

from reportgen.findings.about_recheck import WORSE_THAN_SIGNED
from reportgen.rendering.briefs.brief import Block, Brief
from reportgen.rendering.briefs.shifts import labels_section, recheck_of, shifts_section
from reportgen.rendering.briefs.then_and_now import changes_section, compared_keys, latest_miss, trend
from reportgen.rendering.exhibits import Cell, Headline, Row, Table, text_cell
from reportgen.rendering.sections.criteria import gate_bar, gate_status, waived_note
from reportgen.rendering.sections.findings import period
from reportgen.rendering.words.gates import gate_text
from reportgen.rendering.words.signatures import terms_of
from reportgen.rendering.words.summary import Summary, summary_of
from reportgen.rendering.words.user_text import shortened
from reportgen.rendering.words.wording import UNDEFINED, Wording
from reportgen.report.figures import Contrast
from reportgen.report.gates import worst_first
from reportgen.report.judgements import figures_at, rests_on_too_few
from reportgen.resources import translatable as _

_MOST_GATES = 5
_LOSS = WORSE_THAN_SIGNED.code
_HEADLINES = {
    "pass": _("{model} still meets the criteria that it was approved on"),
    "fail": _("{model} no longer meets the criteria that it was approved on"),
    "inconclusive": _("It is not yet known whether {model} still meets its criteria"),
    "not_assessed": _("{model} has no required criterion to check again"),
}
_WITHOUT_A_PASS = {
    "pass": _("{model} meets its criteria on the new data"),
    "fail": _("{model} does not meet its criteria on the new data"),
    "inconclusive": _("It is not yet known whether {model} meets its criteria"),
}
_CHANGES = {
    "better": _("Better than the earlier {number}"),
    "worse": _("Worse than the earlier {number}"),
    "unclear": _("No clear change from the earlier {number}"),
}


def headline(words: Wording) -> str:
    signed, verdict = recheck_of(words).signed, words.report.verdict
    was_met = signed.state == "approved" and signed.verdict == "pass"
    sentences = _HEADLINES if was_met else _HEADLINES | _WITHOUT_A_PASS
    return words.say(sentences[verdict], model=words.model_and_version)


def summary(words: Wording) -> Summary:
    found, labels = summary_of(words, outcome=_labels(words)), recheck_of(words).labels
    has_lost = any(each.code == _LOSS for each in words.report.findings)
    loss = words.say("But it does clearly worse than in the earlier test.") if has_lost else ""
    if words.report.verdict == "pass" and (loss := words.sentences(loss, latest_miss(words))):
        return replace(
            found, detail=words.sentences(found.detail, loss), reason=words.sentences(found.reason, loss)
        )
    if labels.labelled or words.report.verdict == "fail":
        return found
    answer = words.say("No outcome is known yet, so nothing shows how often the model is right.")
    detail = words.say(
        "This report shows only what the model has answered. Check again once outcomes arrive."
    )
    return replace(found, answer=answer, detail=detail, reason=words.sentences(answer, detail))


def brief(words: Wording) -> Brief:
    say, recheck = words.say, recheck_of(words)
    signed, cases = recheck.signed, say("{rows:count} {cases}", rows=recheck.labels.cases, cases=words.cases)
    cases = say("{cases}, {period}", cases=cases, period=period(words)) if period(words) else cases
    earlier = say("{cases}, {period}", cases=signed.id, period=words.language.date(signed.created))
    blocks = [
        Block(say("Now, against the earlier test"), numbers=_numbers(words)),
        Block(say("Each criterion, then and now"), [_criteria(words)], style="checks headed"),
        Block("", [trend(words)]),
    ]
    terms = list(terms_of(signed.conditions, signed.review_by, words))
    none = [(say("None"), say("The approval has no conditions and no review date."))]
    return Brief(
        title=say("Recheck on new data"),
        subject=words.model,
        facts=[
            (say("New data"), words.sentences(cases, shortened(words.own.description or "", 120))),
            (say("Outcomes"), _labels(words)),
            (say("Earlier report"), earlier),
        ],
        status=words.report.verdict,
        blocks=[each for each in blocks if each.numbers or any(each.exhibits)],
        closing=Block(say("Terms of the approval"), lines=terms or none)
        if signed.state == "approved"
        else None,
        sections=list(filter(None, [labels_section(words), shifts_section(words), changes_section(words)])),
        metrics=[*compared_keys(words), *(gate.metric for gate in words.report.gates)],
        has_criteria=True,
    )


def _labels(words: Wording) -> str:
    labels = recheck_of(words).labels
    if labels.labelled == labels.cases:
        return words.say("Known for every case.")
    if not labels.labelled:
        return words.say("None is known yet.")
    return words.say(
        "Known for {known:count} of {cases:count} cases.", known=labels.labelled, cases=labels.cases
    )


def _main_metrics(words: Wording) -> list[str]:
    main = words.task.headline_metrics
    gated = [gate.metric for gate in words.report.gates if gate.metric in compared_keys(words)]
    keys = dict.fromkeys([*[*gated, *main][:1], *main[:2], "flag_rate", "answered_rate", *main])
    return [key for key in keys if words.value(key) is not None][:3]


def _numbers(words: Wording) -> list[Headline]:
    then, numbers = figures_at(recheck_of(words).signed.results, words.report.operating), []
    for key in _main_metrics(words):
        change = Contrast.unpaired(key, words.figures, then)
        low, high = change.difference.low, change.difference.high
        has_moved = low is not None and high is not None and not low <= 0 <= high
        sentence = (
            _("Earlier: {number}") if has_moved and change.reading == "unclear" else _CHANGES[change.reading]
        )
        said = "" if change.theirs is None else words.say(sentence, number=words.figure(key, change.theirs))
        numbers.append(
            Headline(words.plain_name(key), words.shown(key), current=said, reading=change.reading)
        )
    return numbers


def _criteria(words: Wording) -> Table | None:
    say, signed, gates = words.say, recheck_of(words).signed, worst_first(words.report.gates)
    earlier, rows = {gate.name: gate for gate in signed.gates}, []
    for gate in gates[:_MOST_GATES]:
        now, then = gate_text(gate, words), gate_text(earlier[gate.name], words)
        sentence = _("Must be {requirement}") if gate.blocking else _("Should be {requirement} (advisory)")
        result = Cell(now.plain_result, say("for “{name}”", name=now.worst) if now.worst else "")
        bar = gate_bar(gate, words)
        if gate.estimate.value is not None and rests_on_too_few(words.report, gate):
            result, bar = Cell(UNDEFINED, say("too few to judge")), Cell(kind="bar")
        was = Cell(then.plain_result, "" if then.status == "pass" else then.status_word)
        asked = text_cell(now.plain_measure, say(sentence, requirement=now.requirement))
        rows.append(Row([asked, was, result, bar, gate_status(gate, words)]))
    left, dropped = len(gates) - len(rows), len(signed.gates) - len(gates)
    note = words.sentences(
        say("The dot is the result, and the bar the range in which the true figure is likely to lie.")
        if any(gate.estimate.value is not None for gate in gates)
        else "",
        say("The replaced model did not score the new cases, so its figure from the earlier test is used.")
        if any(gate.compares for gate in gates)
        else "",
        say("Further criteria in the full report: {more:count}.", more=left) if left else "",
        waived_note(words),
        say(
            "Not checked again, as they compare with the replaced model or limit a total: {n:count}.",
            n=dropped,
        )
        if dropped
        else "",
    )
    head = [say("Criterion"), say("Then"), say("Now"), say("Against the limit"), say("Status")]
    return Table("", head, rows, note) if rows else None
