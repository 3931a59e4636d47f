"""What a document says of a model whose answers were graded one by one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import isfinite

from reportgen.findings.about_grades import GRADES_MISSING
from reportgen.rendering.cells import bar_cell, figure_cell, named_row, text_cell, with_champion
from reportgen.rendering.charts.axes import Axis
from reportgen.rendering.document import Cell, Columns, Entry, KeyFigure, Part, Section, Table, Text
from reportgen.rendering.sections.first_page import Highlights
from reportgen.rendering.tasks.task_view import TaskView
from reportgen.rendering.words.error_words import FAILED_CHECK, WORSE_GRADES, ErrorWords
from reportgen.rendering.words.finding_text import beside_champion
from reportgen.rendering.words.scaled_counts import scaled
from reportgen.rendering.words.wording import UNDEFINED, Wording
from reportgen.report.figures import Contrast
from reportgen.report.grades import Grade, JudgeCheck
from reportgen.report.judgements import against_champion, value_of
from reportgen.report.model import Report
from reportgen.resources import translatable as _

_LARGE_NUMBERS, _MOST_NAMED, _MOST_BESIDE = 3, 5, 4
_GRADERS = {"code": _("code"), "model": _("a model"), "person": _("a person")}
_AVERAGES = {
    "higher": _("on average (higher is better)"),
    "lower": _("on average (lower is better)"),
    None: _("on average"),
}
_DIRECTIONS = {"higher": _("higher is better"), "lower": _("lower is better")}


def graded_view(report: Report) -> TaskView:
    """Return the view, whose metrics are this report's grades."""
    grades = _by_importance(report)
    keys = tuple(each.key for each in grades)
    judged = tuple(each.judged_key or each.key for each in grades)
    return TaskView(
        noun=_("answers"),
        run_metrics=tuple(dict.fromkeys([*keys, *judged])),
        headline_metrics=keys[:_MOST_BESIDE],
        key_metrics=keys[: _MOST_BESIDE + 1],
        group_metrics=judged[: _MOST_BESIDE - 1],
        champion_metrics=tuple(_compared_by(each, report) for each in grades),
        champion_lead=_champion_lead,
        errors=tuple(_error_words(each, report) for each in report.grades if report.metric(each.key).better),
        weights=_("Every average and share is weighted."),
        not_covered=_(
            "The intervals allow for chance in the test data. They do not cover questions of other kinds, "
            "errors in the grades, or a test that the model was tuned on."
        ),
        cases=lambda words: words.shown("rows"),
        outcome=lambda words: words.sentences(_lead(words), _listed(grades, words)),
        truth=_truth,
        output=lambda words: words.say("Answers, none of which is shown in this report"),
        no_weak_group=_no_weak_group,
        highlights=_highlights,
        sections=lambda words: {"errors": _grades(words), "judge": _judge(words)},
        appendix_parts=lambda _words: (),
    )


def _by_importance(report: Report) -> list[Grade]:
    """Return the grades in the settings' order, but with checks before numbers and gated ones first."""
    gated = {gate.metric for gate in report.gates if gate.blocking}
    return sorted(
        report.grades,
        key=lambda each: (not each.is_pass_or_fail, gated.isdisjoint([each.key, each.judged_key])),
    )


def _compared_by(grade: Grade, report: Report) -> str:
    """Return a grade's metric or, if either side lacks a corrected rate, that of the judge alone."""
    sides = [report.candidate]
    sides += [report.comparison.champion] if report.comparison else []
    sides += [report.recheck.signed.results] if report.recheck else []
    is_known = all(value_of(each.overall, grade.key) is not None for each in sides)
    return grade.key if is_known else grade.judged_key or grade.key


def _has_reading(contrast: Contrast) -> bool:
    """Tell whether a change can be called better, worse or luck. Missing grades may hide a large one."""
    is_hidden = contrast.reading == "unclear" and contrast.difference.note == GRADES_MISSING.code
    return contrast.better is not None and not is_hidden


def _champion_lead(words: Wording) -> str:
    """Give just the two figures, where the usual conclusion would put the difference down to luck."""
    contrasts = (against_champion(words.report, key, None) for key in words.task.champion_metrics)
    if (first := next(filter(None, contrasts), None)) is None or _has_reading(first):
        return ""
    return beside_champion(words.metric(first.metric), first.metric, first.ours, first.theirs, words)


def _error_words(grade: Grade, report: Report) -> ErrorWords:
    key = grade.judged_key or grade.key
    is_of_passes = grade.is_pass_or_fail and report.metric(key).better == "higher"
    usual = FAILED_CHECK if grade.is_pass_or_fail else WORSE_GRADES
    return replace(usual, key=key, opposites=(key,) * is_of_passes, others=(grade.key,))


def _base(words: Wording) -> int:
    return words.report.settings.report.per.count or 100


def _lead(words: Wording) -> str:
    if any(each.is_pass_or_fail for each in words.report.grades):
        return words.say("Of every {base:count} {cases}:", base=_base(words), cases=words.cases)
    return words.say("Across the {base:count} {cases} tested:", base=words.value("rows"), cases=words.cases)


def _key_figure(grade: Grade, words: Wording) -> KeyFigure:
    """Return a grade as a large number. A check is told as so many answers in a hundred."""
    say, metric, value = words.say, words.definition(grade.key), words.value(grade.key)
    if value is None:
        is_unchecked = grade.judged_key and words.value(grade.judged_key) is not None
        why = say("too few are checked by a person") if is_unchecked else say("too few are graded")
        return KeyFigure(words.metric(grade.key), UNDEFINED, why)
    contrast = against_champion(words.report, grade.key, None)
    values = [value, *([contrast.theirs or 0.0] if contrast else [])]
    if grade.is_pass_or_fail:
        counted = scaled([[(share, 1 - share)] for share in values], _base(words))
        ours, *theirs = counted.shown(words, *(counts[0] for counts in counted.models))
        meaning = say("fail this check") if metric.better == "lower" else say("pass this check")
    else:
        ours, *theirs = (words.figure(grade.key, each) for each in values)
        meaning = say(_AVERAGES[metric.better])
    figure = KeyFigure(words.metric(grade.key), ours, meaning)
    if contrast is None:
        return figure
    return with_champion(figure, theirs[0], contrast if _has_reading(contrast) else None, words)


def _listed(grades: Sequence[Grade], words: Wording) -> str:
    """Tell of each grade in a short sentence, as far as there is room. Only a clear change is mentioned."""
    figures = (_key_figure(each, words) for each in grades[:_MOST_NAMED])
    said = (
        words.sentences(
            words.say("{name}: {number} {meaning}.", name=one.name, number=one.number, meaning=one.meaning),
            words.with_full_stop(one.comparison) if one.reading in ("better", "worse") else "",
        )
        for one in figures
    )
    more = len(grades[_MOST_NAMED:])
    return words.sentences(*said, words.say("See Grades for {more:count} more.", more=more) if more else "")


def _highlights(words: Wording) -> Highlights:
    say, grades = words.say, _by_importance(words.report)
    figures = [_key_figure(each, words) for each in grades[:_LARGE_NUMBERS]]
    corrected = [_correction(each, each.check, words) for each in grades[:_LARGE_NUMBERS] if each.check]
    notes = [*corrected, _listed(grades[_LARGE_NUMBERS:], words)]
    facts = [Entry(say("Graded by"), _graders(words))]
    return Highlights(_lead(words), figures, notes, facts, _commonest_failure(words))


def _correction(grade: Grade, check: JudgeCheck, words: Wording) -> str:
    return words.say(
        "For “{measure}” the judge alone gives {judged}. A person graded {checked:count} of the {cases} too, "
        "which corrects that to {corrected}.",
        measure=words.metric(grade.key),
        judged=words.shown(grade.judged_key or grade.key),
        checked=check.cases,
        cases=words.cases,
        corrected=words.shown(grade.key),
    )


def _commonest_failure(words: Wording) -> str:
    failing = {
        each.key: value if words.definition(each.key).better == "lower" else 1 - value
        for each in words.report.grades
        if each.is_pass_or_fail and (value := words.value(each.key)) is not None
    }
    if not any(failing.values()):
        return ""
    key = max(failing, key=failing.__getitem__)
    counted = scaled([[(failing[key], 1 - failing[key])]], _base(words))
    (fails,) = counted.shown(words, counted.models[0][0])
    sentence = _("Of every {base:count} {cases}, {fails} fail the check “{measure}”.")
    return words.say(sentence, base=counted.base, cases=words.cases, fails=fails, measure=words.metric(key))


def _grader(grade: Grade, words: Wording) -> str:
    who = words.language.listed([words.say(_GRADERS[each]) for each in grade.graded_by])
    if grade.check:
        return words.say("{who}, checked by a person", who=who or words.say("a judge"))
    return who or words.say("not stated")


def _graders(words: Wording) -> str:
    """Say who gave the grades, and name the grades only if that differs between them."""
    by_grader: dict[str, list[str]] = {}
    for each in words.report.grades:
        by_grader.setdefault(_grader(each, words), []).append(words.metric(each.key))
    if len(by_grader) == 1:
        return next(iter(by_grader))
    named = (
        words.say("{role}: {decision}", role=_names(names, words), decision=who)
        for who, names in by_grader.items()
    )
    return words.sentences(*map(words.with_full_stop, named))


def _names(names: Sequence[str], words: Wording) -> str:
    more = [words.say("{more:count} more", more=len(names) - _MOST_NAMED)] if names[_MOST_NAMED:] else []
    return words.language.listed([*names[:_MOST_NAMED], *more])


def _truth(words: Wording) -> str:
    names = _names([words.metric(each.key) for each in words.report.grades], words)
    return words.say("Each answer was graded on {grades}.", grades=names)


def _no_weak_group(words: Wording) -> str:
    return (
        words.say("No group is shown to have clearly worse grades than the rest.")
        if words.task.errors
        else ""
    )


def _grades(words: Wording) -> Section:
    say, rows = words.say, []
    for grade in _by_importance(words.report):
        metric, found = words.definition(grade.key), words.figures[grade.key]
        is_bounded, is_share = isfinite(sum(metric.range)), metric.unit == "share"
        axis = Axis(*metric.range, percent=is_share) if is_bounded else Axis.around(metric, [found], None)
        direction = say(_DIRECTIONS[metric.better]) if metric.better else ""
        cells = [text_cell(_grader(grade, words)), Cell(words.count(grade.missing))]
        cells += [figure_cell(words, grade.key, found), bar_cell(words, found, axis, None)]
        rows.append(named_row(words.metric(grade.key), *cells, detail=direction))
    head = [say("Grade"), say("Graded by"), say("No grade"), say("Result"), say("95% interval")]
    note = say(
        "A check's result is the share of answers that are marked yes or pass. An answer with no grade "
        "counts as not passed, and the interval allows for either outcome."
    )
    has_checks = any(each.is_pass_or_fail for each in words.report.grades)
    title = say("Every grade, over {rows:count} {cases}", rows=words.value("rows"), cases=words.cases)
    table = Table(title, head, rows, note if has_checks else "", widths=(24, 22, 10, 17, 27))
    return Section.of(say("Grades"), _commonest_failure(words), table)


def _judge(words: Wording) -> Section | None:
    if not (checked := [each for each in words.report.grades if each.judged_key]):
        return None
    lead = words.say(
        "A person graded some of the answers too. The judge's result is corrected by how often the two "
        "disagree, and criteria judge the corrected result. This is right only if those answers were picked "
        "at random, which the data cannot prove."
    )
    parts = (part for each in checked for part in _against_person(each, words))
    return Section.of(words.say("Can the judge be trusted?"), lead, *parts)


def _against_person(grade: Grade, words: Wording) -> Iterator[Part]:
    say, check = words.say, grade.check
    if check is None:
        sentence = _("A person graded under ten answers for “{measure}”, so it has no corrected result.")
        yield Text(say(sentence, measure=words.metric(grade.key)))
        return
    rates = [
        (say("Precision"), say("of the judge's passes, the person passed"), check.precision),
        (say("Recall"), say("of the person's passes, the judge passed"), check.recall),
        (say("Fails caught"), say("of the person's fails, the judge failed"), check.specificity),
    ]
    rows = [named_row(name, figure_cell(words, "recall", found), detail=what) for name, what, found in rates]
    title = say("How well the judge does")
    table = Table(title, [say("Measure"), say("Result")], rows, say("Small figures are 95% intervals."))
    yield Text(_correction(grade, check, words), "lead")
    yield Columns([_matrix(check, words)], [table])


def _matrix(check: JudgeCheck, words: Wording) -> Table:
    say, count = words.say, words.count
    passes = [
        Cell(count(check.both_pass), say("agree"), shade="right"),
        Cell(count(check.person_only), say("too strict"), shade="often"),
    ]
    fails = [
        Cell(count(check.judge_only), say("too lenient"), shade="often"),
        Cell(count(check.both_fail), say("agree"), shade="right"),
    ]
    title = say(
        "Of {checked} answers, too lenient on {lenient} and too strict on {strict}",
        checked=count(check.cases),
        lenient=count(check.judge_only),
        strict=count(check.person_only),
    )
    note = ""
    if words.report.data.weighted:
        title, note = say("The judge against the person"), say("Each answer counts by its weight.")
    rows = [named_row(say("Person passed"), *passes), named_row(say("Person failed"), *fails)]
    return Table(
        title, [say("Answers"), say("Judge passed"), say("Judge failed")], rows, note, kind="confusion"
    )
