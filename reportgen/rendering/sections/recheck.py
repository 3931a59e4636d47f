"""The sections of a recheck: whether what was approved still holds, and what has shifted in the data."""

from dataclasses import replace

import numpy as np

from reportgen.findings.about_grades import GRADES_MISSING
from reportgen.findings.about_recheck import LABEL_COLUMN_ABSENT, WORSE_THAN_SIGNED
from reportgen.rendering.cells import HOW_TO_READ_BARS, figure_cell, named_row, reading_cell, text_cell
from reportgen.rendering.charts.axes import Axis
from reportgen.rendering.charts.chart import Chart
from reportgen.rendering.charts.plot import WIDE, Plot, trend_plot
from reportgen.rendering.document import (
    Cell,
    Entries,
    Entry,
    KeyFigure,
    KeyFigures,
    Row,
    Section,
    Table,
    Text,
)
from reportgen.rendering.sections.criteria import (
    further_note,
    gate_status,
    requirement_cell,
    result_and_bar,
    waived_note,
)
from reportgen.rendering.sections.first_page import headed, masthead, risks_and_limits, verdict
from reportgen.rendering.sections.signing import Signing, terms_of
from reportgen.rendering.words.finding_text import finding_text
from reportgen.rendering.words.gate_text import gate_text
from reportgen.rendering.words.summary import Summary, summary_of
from reportgen.rendering.words.user_text import short_name, shortened
from reportgen.rendering.words.wording import Wording
from reportgen.report.figures import Contrast, Estimate
from reportgen.report.gates import Gate, worst_first
from reportgen.report.judgements import (
    figures_at,
    is_on_all_cases,
    last_period_if_it_misses,
    reading_of,
    rests_on_too_few,
    trend_of,
)
from reportgen.report.model import Group
from reportgen.report.recheck import Coverage, Labels, Recheck, Sampling, Shift
from reportgen.resources import translatable as _

_MOST_GATES = 5
_MOST_PERIODS = 60
_WORKLOAD = ("flag_rate", "answered_rate")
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
_WHY_NOT_WEIGHTED: dict[Sampling, str] = {
    "too-few": _("Under 30 cleared cases have a known outcome, which is too few to stand for the rest."),
    "follows-score": _("The known outcomes are no random sample, as they go with the model's score."),
    "follows-group": _("The known outcomes are no random sample, as some groups or periods have more."),
    "follows-outcome": _(
        "The cleared cases with a known outcome seem to have been picked for it, as happens with complaints."
    ),
    "function-unweighted": _(
        "The sample of cleared cases cannot be weighted, as a measure's function takes no sample_weight."
    ),
}
_SHIFTS = {
    (False, True): _("The model's answers have shifted."),
    (False, False): _("The model's answers have not clearly shifted."),
    (True, True): _("The spread of the grades has shifted."),
    (True, False): _("The spread of the grades has not shifted much."),
}
"""The sentence by whether the outputs are grades, and whether they have shifted."""
_MOST_ROWS, _MOST_MOVED, _MOST_TICKS = 12, 6, 6


def headline(words: Wording) -> str:
    signed, verdict = _recheck_of(words).signed, words.report.verdict
    was_met = signed.state == "approved" and signed.verdict == "pass"
    sentences = _HEADLINES if was_met else _HEADLINES | _WITHOUT_A_PASS
    return words.say(sentences[verdict], model=words.model_and_version)


def summary(words: Wording) -> Summary:
    found, labels = summary_of(words, outcome=_labels(words)), _recheck_of(words).labels
    has_lost = any(each.code == _LOSS for each in words.report.findings)
    loss = words.say("But it does clearly worse than in the earlier test.") if has_lost else ""
    if not labels.labelled and words.report.verdict != "fail":
        answer = words.say("No outcome is known yet, so nothing shows how often the model is right.")
        detail = words.say(
            "This report shows only what the model has answered. Check again once outcomes arrive."
        )
        found = replace(found, answer=answer, detail=detail, reason=words.sentences(answer, detail))
    absent = (each for each in words.report.findings if each.code == LABEL_COLUMN_ABSENT.code)
    more = words.sentences(
        *((loss, _latest_miss(words)) if words.report.verdict == "pass" else ()),
        words.say("This assumes that the cleared cases with a known outcome were picked at random.")
        if labels.sampling == "weighted"
        else _why_not_weighted(labels, words),
        *(finding_text(each, words, plain=True).sentence for each in absent),
    )
    return replace(
        found, detail=words.sentences(found.detail, more), reason=words.sentences(found.reason, more)
    )


def _why_not_weighted(labels: Labels, words: Wording) -> str:
    reason = labels.sampling and _WHY_NOT_WEIGHTED.get(labels.sampling)
    return words.say(reason) if reason else ""


def first_page(words: Wording, title: str, signing: Signing) -> Section:
    say, recheck = words.say, _recheck_of(words)
    signed, cases = recheck.signed, words.cases_and_period(recheck.labels.cases)
    earlier = say("{cases}, {period}", cases=signed.id, period=words.language.date(signed.created))
    facts = [
        Entry(say("New data"), words.sentences(cases, shortened(words.own.description or "", 120))),
        Entry(say("Outcomes"), _labels(words)),
        Entry(say("Earlier report"), earlier),
    ]
    terms = terms_of(signed.conditions, signed.review_by, words) or [
        Entry(say("None"), say("The approval has no conditions and no review date."))
    ]
    return Section.of(
        say("Summary"),
        "",
        masthead(words, title, signing, facts),
        verdict(words, summary(words), words.report.verdict),
        *headed(say("Now, against the earlier test"), KeyFigures(_numbers(words))),
        *headed(say("Each criterion, then and now"), _criteria(words)),
        _trend(words),
        *risks_and_limits(words),
        *headed(
            say("Terms of the approval"), Entries(terms, "run-in") if signed.state == "approved" else None
        ),
    )


def metrics(words: Wording) -> list[str]:
    """Return the metrics that a recheck shows."""
    return [*_compared_keys(words), *(gate.metric for gate in words.report.gates)]


def _labels(words: Wording) -> str:
    labels = _recheck_of(words).labels
    if any(each.missing for each in words.report.grades):
        return words.with_full_stop(words.say(GRADES_MISSING.title))
    if labels.labelled == labels.cases:
        return words.say("Known for every case.")
    if not labels.labelled:
        return words.say("None is known yet.")
    return words.say(
        "Known for {known:count} of {cases:count} cases.", known=labels.labelled, cases=labels.cases
    )


def _main_metrics(words: Wording) -> list[str]:
    main = words.task.headline_metrics
    gated = [gate.metric for gate in words.report.gates if gate.metric in _compared_keys(words)]
    keys = dict.fromkeys([*[*gated, *main][:1], *main[:2], "flag_rate", "answered_rate", *main])
    return [key for key in keys if words.value(key) is not None][:3]


def _numbers(words: Wording) -> list[KeyFigure]:
    then, numbers = figures_at(_recheck_of(words).signed.results, words.report.operating), []
    for key in _main_metrics(words):
        change = Contrast.unpaired(words.definition(key), words.figures, then)
        low, high = change.difference.low, change.difference.high
        has_moved = low is not None and high is not None and not low <= 0 <= high
        reading = change.reading if reading_of(change) == change.reading else "unclear"
        sentence = _("Earlier: {number}") if has_moved and reading == "unclear" else _CHANGES[reading]
        said = "" if change.theirs is None else words.say(sentence, number=words.figure(key, change.theirs))
        numbers.append(KeyFigure(words.plain_name(key), words.shown(key), comparison=said, reading=reading))
    return numbers


def _criteria(words: Wording) -> Table | None:
    say, signed, gates = words.say, _recheck_of(words).signed, worst_first(words.report.gates)
    earlier, rows = {gate.name: gate for gate in signed.gates}, []
    for gate in gates[:_MOST_GATES]:
        now, then = gate_text(gate, words), gate_text(earlier[gate.name], words)
        too_few = gate.estimate.value is not None and rests_on_too_few(words.report, gate)
        result, bar = result_and_bar(gate, now, words, too_few=too_few)
        was = Cell(then.plain_result, "" if then.status == "pass" else then.status_word)
        asked = requirement_cell(now, words)
        rows.append(Row([asked, was, result, bar, gate_status(gate, words)]))
    left, dropped = len(gates) - len(rows), len(signed.gates) - len(gates)
    note = words.sentences(
        say(HOW_TO_READ_BARS) if any(gate.estimate.value is not None for gate in gates) else "",
        say("The replaced model did not score the new cases, so its figure from the earlier test is used.")
        if any(gate.compares and not gate.against for gate in gates)
        else "",
        further_note(left, words),
        waived_note(words),
        say(
            "Not checked again, as they compare with the replaced model or limit a total: {n:count}.",
            n=dropped,
        )
        if dropped
        else "",
    )
    head = [say("Criterion"), say("Then"), say("Now"), say("Against the limit"), say("Status")]
    return Table("", head, rows, note, kind="checks") if rows else None


def _trend(words: Wording) -> Chart | None:
    """Draw the metric of the worst criterion over time or, without one, the first main metric."""
    periods = _periods(words)
    gates = [gate for gate in worst_first(words.report.gates) if is_on_all_cases(gate)]
    asked = [(gate.metric, gate.threshold, gate) for gate in gates]
    asked_or_main = [*asked, *((key, words.report.operating, None) for key in _compared_keys(words))]
    for key, threshold, gate in asked_or_main:
        known = [(each.name, figures_at(each.candidate, threshold).get(key, Estimate())) for each in periods]
        then = figures_at(_recheck_of(words).signed.results, threshold).get(key, Estimate())
        if any(found.value is not None for _name, found in known):
            return _trend_chart(key, [(words.say("Earlier"), then), *known], gate, words)
    return None


def _latest_miss(words: Wording) -> str:
    last = last_period_if_it_misses(words.report)
    return words.say("In {period} alone, the result misses a limit.", period=last.name) if last else ""


def then_and_now(words: Wording) -> Section | None:
    say, report, recheck = words.say, words.report, _recheck_of(words)
    then = figures_at(recheck.signed.results, report.operating)
    changes = [
        Contrast.unpaired(words.definition(key), words.figures, then)
        for key in words.in_table_order(_compared_keys(words))
    ]
    rows = [
        named_row(
            words.metric(each.metric),
            *(Cell(words.figure(each.metric, value)) for value in (each.theirs, each.ours)),
            figure_cell(words, each.metric, each.difference, signed=True),
            reading_cell(words, each) if words.definition(each.metric).better else text_cell(""),
        )
        for each in changes
        if each.difference.value is not None
    ]
    worse = sum(reading_of(each) == "worse" for each in changes)
    title = say("Clearly worse than before on {n:count} of {total:count} measures", n=worse, total=len(rows))
    head = [say("Measure"), say("Then"), say("Now"), say("Difference"), say("Reading")]
    note = say("A change is clear when its 95% interval excludes zero. “pts” are percentage points.")
    lead = say("The thresholds are those of the earlier report. Nothing was tuned on the new data.")
    table = Table(title if recheck.labels.labelled else "", head, rows, note, inline=True)
    return (
        Section.of(say("Then and now"), "" if words.report.grades else lead, table, _by_period(words))
        if rows
        else None
    )


def _compared_keys(words: Wording) -> list[str]:
    gated = (gate.metric for gate in words.report.gates if is_on_all_cases(gate))
    keys = dict.fromkeys([*words.task.headline_metrics, *_WORKLOAD, *gated, *words.task.champion_metrics])
    return [key for key in keys if words.value(key) is not None and not words.definition(key).is_total]


def _periods(words: Wording) -> list[Group]:
    return trend_of(words.report)[-_MOST_PERIODS:]


def _trend_chart(key: str, named: list[tuple[str, Estimate]], gate: Gate | None, words: Wording) -> Chart:
    say, limit = words.say, gate.limit if gate else None
    plot = trend_plot(key, named, words, (WIDE[0], 62), say("Result"), limit, say("Limit"))
    first = named[0][1]
    name, last = [each for each in named if each[1].value is not None][-1]
    title = say(
        "{measure}: {first} in the earlier test, {last} in {period}",
        measure=words.plain_name(key),
        first=words.figure(key, first.value),
        last=words.figure(key, last.value),
        period=name,
    )
    return plot.chart(title, "", "", name="trend")


def _by_period(words: Wording) -> Table:
    say, keys, rows = words.say, _compared_keys(words)[:2], []
    keys += [key for key in _WORKLOAD if key in _compared_keys(words) and key not in keys]
    for each in _periods(words):
        figures = figures_at(each.candidate, words.report.operating)
        cells = [figure_cell(words, key, _known(figures.get(key))) for key in ("rows", *keys)]
        rows.append(named_row(each.name, *cells))
    head = [say("Period"), *map(words.metric, ("rows", *keys))]
    return Table(say("Period by period"), head, rows, say("Small figures are 95% intervals."), inline=True)


def _known(found: Estimate | None) -> Estimate | None:
    return found if found and found.value is not None else None


def _recheck_of(words: Wording) -> Recheck:
    assert words.report.recheck is not None
    return words.report.recheck


def shifts(words: Wording) -> Section | None:
    say, recheck = words.say, _recheck_of(words)
    outputs = sorted(recheck.outputs, key=lambda each: (not each.is_shifted, -each.psi))
    if not (outputs or recheck.groups):
        return None
    mixed = [each for each in recheck.groups if each.is_shifted]
    are_grades = bool(words.report.grades)
    lead = words.sentences(
        say(_SHIFTS[are_grades, outputs[0].is_shifted]) if outputs else "",
        say("The mix of cases has shifted.") if mixed else "",
        ""
        if are_grades
        else say("A shift shows that the cases have changed, not by itself that the model is worse."),
    )
    named = [(_output_name(each, words), each) for each in outputs[:_MOST_ROWS]]
    named += [(say("Mix of “{name}”", name=short_name(each.name, 28)), each) for each in recheck.groups]
    drawn = next((each for each in outputs if each.edges and (each.is_shifted or not are_grades)), None)
    moved = [
        (name, each) for name, each in named if each.bins and (each.is_shifted or not (drawn or are_grades))
    ][:3]
    return Section.of(
        say("What has shifted"),
        lead,
        _histogram(drawn, words) if drawn else None,
        _stability_table(named, words),
        *(_moved(*each, words) for each in moved),
    )


def missing_outcomes(words: Wording) -> Section | None:
    say, labels = words.say, _recheck_of(words).labels
    if labels.labelled in (0, labels.cases):
        return None
    lead = words.sentences(
        say(
            "{missing:count} of {cases:count} cases have no outcome yet.",
            missing=labels.cases - labels.labelled,
            cases=labels.cases,
        ),
        _meaning_of_missing(labels, words),
    )
    gaps = [each for each in labels.gaps if each.by != "output"]
    rows = [
        named_row(
            _kind_of_case(each, words),
            *(Cell(words.language.count(count)) for count in (each.cases, each.labelled)),
            Cell(words.share(each.share)),
            kind="weak" if each in gaps else "",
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
    return Section.of(
        say("Missing outcomes"), lead, Table("", head, rows, note), Text(_advice(labels, words))
    )


def _meaning_of_missing(labels: Labels, words: Wording) -> str:
    say = words.say
    if labels.sampling == "weighted":
        cleared = next(each for each in labels.coverage if (each.by, each.part) == ("decision", "cleared"))
        return say(
            "Each cleared case with a known outcome stands for {weight} cleared cases, and the intervals "
            "allow for that. This is right only if they were picked at random. Their scores, groups and "
            "outcomes show no sign to the contrary, but the data cannot prove it: ask how they were picked.",
            weight=words.language.number(1 / cleared.share, 1),
        )
    if not labels.gaps:
        return say("No kind of case is shown to lack it more often than the rest.")
    return words.sentences(
        say("Some kinds of case lack it far more often than others, so the figures would lean one way."),
        _why_not_weighted(labels, words),
    )


def _advice(labels: Labels, words: Wording) -> str:
    """Say which outcomes would let the next recheck reach a verdict."""
    if not labels.gaps or labels.sampling == "function-unweighted":
        return ""
    if words.report.data.task == "binary" and words.value("flag_rate"):
        return words.say(
            "To get a verdict, find out the outcome of every flagged case and of a random sample of the "
            "cleared ones. Leave all other outcomes blank, and check again."
        )
    return words.say(
        "To get a verdict, find out the outcomes of a random sample of all cases. Leave all other outcomes "
        "blank, and check again."
    )


def _kind_of_case(coverage: Coverage, words: Wording) -> str:
    if coverage.by == "group":
        return words.place(coverage.name, coverage.part or words.say("Other"))
    return (
        words.say("Flagged by the model") if coverage.part == "flagged" else words.say("Cleared by the model")
    )


def _output_name(shift: Shift, words: Wording) -> str:
    if words.report.grades:
        return words.say("Grades for “{label}”", label=words.metric(shift.name))
    has_scores = shift.edges and words.report.data.scale
    name = words.say("Scores") if has_scores else words.say("The model's answers")
    return (
        words.say("{name} for “{label}”", name=name, label=short_name(shift.name, 28)) if shift.name else name
    )


def _stability_table(named: list[tuple[str, Shift]], words: Wording) -> Table:
    say, number = words.say, words.language.number
    rows = [
        named_row(
            name,
            Cell(number(each.psi)),
            Cell(number(each.chance)),
            Cell(say("Shifted"), kind="text", status="warning")
            if each.is_shifted
            else Cell(say("No clear shift"), kind="text", status="unclear"),
        )
        for name, each in named
    ]
    note = say(
        "The population stability index (PSI) is 0 if nothing has moved. A shift needs more than 0.1, and "
        "more than chance alone can give."
    )
    return Table("", [say("What"), say("PSI"), say("Chance alone"), say("Reading")], rows, note)


def _histogram(shift: Shift, words: Wording) -> Chart:
    """Draw the share of cases in each band, then and now. The outer bands are open, so no case is lost."""
    say, bands = words.say, np.arange(len(shift.then), dtype=np.float64)
    ticks = [
        (n + 0.5, words.score(float(f"{round(edge, 20) + 0.0:.3g}"))) for n, edge in enumerate(shift.edges)
    ]
    top = Axis(0, min(1.0, 1.15 * max(*shift.then, *shift.now)))
    across = Axis(-0.5, len(bands) - 0.5, names=ticks[:: -(-len(ticks) // _MOST_TICKS)])
    plot = Plot(words, across, top, WIDE)
    plot.bars(bands - 0.2, np.array(shift.then), 0.38, "third", say("Then"))
    plot.bars(bands + 0.2, np.array(shift.now), 0.38, "main", say("Now"))
    then, now = (1 - np.cumsum(shares[:-1]) for shares in (shift.then, shift.now))
    at = int(np.abs(now - then).argmax())
    title = say(
        "{now} of {cases} are now at or above {edge}, against {then} before",
        now=words.share(max(float(now[at]), 0.0), 0),
        then=words.share(max(float(then[at]), 0.0), 0),
        cases=words.cases,
        edge=ticks[at][1],
    )
    across_title = say("{name}, in the earlier test's bands", name=_output_name(shift, words))
    return plot.chart(
        title, across_title, say("Share of all {cases}", cases=words.cases), name="score_spread"
    )


def _moved(name: str, shift: Shift, words: Wording) -> Table:
    say, parts = words.say, zip(shift.bins, shift.then, shift.now, strict=True)
    rows = [
        named_row(
            short_name(part, 36) or say("Other"),
            *(Cell(words.share(share)) for share in (then, now)),
            Cell(words.difference("flag_rate", now - then)),
        )
        for part, then, now in sorted(parts, key=lambda each: -abs(each[2] - each[1]))[:_MOST_MOVED]
    ]
    title = say("{name}: the shares that moved most", name=name)
    return Table(title, [say("Group"), say("Then"), say("Now"), say("Difference")], rows)
