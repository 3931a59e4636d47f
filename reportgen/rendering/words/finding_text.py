"""The findings of a report, worded from their codes and values in the document's language."""

from collections.abc import Sequence
from dataclasses import dataclass

from reportgen.findings import KINDS
from reportgen.findings.about_model import WEAK_GROUP, WEAK_SEGMENT, WORSE_THAN_CHAMPION
from reportgen.rendering.words.error_words import WORSE_GRADES, ErrorWords
from reportgen.rendering.words.label_units import in_unit
from reportgen.rendering.words.user_text import short_name, shortened
from reportgen.rendering.words.wording import Wording
from reportgen.report.judgements import has_less_of
from reportgen.report.model import Finding, Severity

_MOST_NAMED, _MOST_ERRORS = 4, 2


@dataclass(frozen=True)
class FindingText:
    code: str
    severity: Severity
    title: str
    sentence: str


def finding_text(finding: Finding, words: Wording, *, plain: bool = False) -> FindingText:
    """Word a finding. `plain` is for page 1, where names are shorter and metrics go by everyday words."""
    if (kind := KINDS.get(finding.code)) is None:
        # A later release wrote this kind of finding, so its stored English message is all that there is.
        return FindingText(finding.code, finding.severity, "", shortened(finding.message, 400))
    worded, values = kind.worded_for(finding.values), finding.values
    title, key = words.say(worded.title), str(values.get("metric"))
    error = next((each for each in words.task.errors if key in (each.key, *each.opposites)), None)
    is_loss, is_of_rest = finding.code == WORSE_THAN_CHAMPION.code, finding.code == WEAK_GROUP.code
    if error and "group" in values:
        # The list of findings gives a weak group's figure unrounded, as the table of groups does.
        stated = _filled(worded.sentence, finding, words) if is_of_rest and not plain else ""
        said = words.sentences(stated or _compared(error, finding, words), _in_return(error, finding, words))
        if plain:
            title = in_words(error.in_a_group, error, words)
        elif stated and words.report.grades:
            # The usual title speaks of a higher error, but the figure that follows is a grade.
            title = words.say(WORSE_GRADES.in_a_group)
    elif error and plain and finding.code == WEAK_SEGMENT.code:
        title, said = in_words(error.in_a_group, error, words), _compared(error, finding, words)
    elif is_loss:
        measure = words.plain_name(key) if plain else words.metric(key)
        said = beside_champion(measure, key, float(values["value"]), float(values["champion"]), words)
    else:
        said = _filled(worded.sentence, finding, words, plain=plain)
    return FindingText(finding.code, finding.severity, title, said)


def in_words(sentence: str, error: ErrorWords, words: Wording, **values: str) -> str:
    """Fill in one of an error's sentences, which may name the cases, the positives and the measure."""
    nouns = {"cases": words.cases, "positives": words.positives}
    return words.say(sentence, **nouns, measure=words.metric(error.key), **values)


def error_of(metric: str, words: Wording) -> ErrorWords | None:
    """Return the kind of error that a metric measures, unless it mixes several or measures none."""
    return next(
        (each for each in words.task.errors if metric in (each.key, *each.opposites, *each.others)), None
    )


def error_name(metric: str, words: Wording) -> str:
    """Return a key that all the metrics of one kind of error share."""
    return error.key if (error := error_of(metric, words)) else metric


def place_of(finding: Finding, words: Wording) -> str:
    """Name the group or the segment that a finding is about, if any."""
    values = finding.values
    if "segment" in values:
        return words.say("“{name}”", name=short_name(str(values["segment"]), 60))
    return words.place(str(values["slice"]), str(values["group"])) if "group" in values else ""


def where_errors_gather(found: Sequence[tuple[str, str]], words: Wording) -> str:
    """Return a sentence for each kind of error, given pairs of a group's name and a metric."""

    def places(errors: Sequence[ErrorWords]) -> str:
        named = list(dict.fromkeys(place for place, metric in found if error_of(metric, words) in errors))
        if more := len(named[_MOST_NAMED:]):
            named[_MOST_NAMED:] = [words.say("{more:count} more", more=more)]
        return words.language.listed(named)

    errors = [each for each in words.task.errors if any(error_of(key, words) == each for _, key in found)]
    if len(errors) > _MOST_ERRORS:
        return words.say("Some of the grades are clearly worse for {groups}.", groups=places(errors))
    return words.sentences(*(in_words(each.in_groups, each, words, groups=places([each])) for each in errors))


def remarks_on(errors: Sequence[ErrorWords], words: Wording) -> str:
    """Name the errors that a group has more of. Only graded answers can have too many to name."""
    if len(errors) > _MOST_ERRORS:
        return words.say("worse results on {grades:count} grades", grades=len(errors))
    return words.language.listed([in_words(each.remark, each, words) for each in errors])


def beside_champion(measure: str, key: str, ours: float | None, theirs: float | None, words: Wording) -> str:
    new, old = words.figure(key, ours), words.figure(key, theirs)
    return words.say(
        "{measure}: {new}, against {old} for the current model.", measure=measure, new=new, old=old
    )


def _filled(sentence: str, finding: Finding, words: Wording, *, plain: bool = False) -> str:
    """Fill in a finding's sentence, with its figures formatted in the unit of the metric that it is about."""
    sentence, values = words.language.translations.gettext(sentence), dict(finding.values)
    for name, value in finding.values.items():
        if f"{{{name}:metric}}" in sentence:
            sentence = sentence.replace(f"{{{name}:metric}}", f"{{{name}}}")
            values[name] = (words.plain_name if plain else words.metric)(str(value))
        elif isinstance(value, str):
            values[name] = short_name(value, 48 if plain else 300)
        elif "metric" in values and f"{{{name}:number}}" in sentence:
            sentence = sentence.replace(f"{{{name}:number}}", f"{{{name}}}")
            values[name] = words.figure(str(finding.values["metric"]), value)
    return words.language.format(sentence, **values)


def _compared(error: ErrorWords, finding: Finding, words: Wording) -> str:
    """Set the error in a group or segment against that elsewhere, in another group, or of the champion."""
    say, values = words.say, finding.values
    where, figures = say("elsewhere"), [values["value"], values.get("champion", values.get("rest", 0.0))]
    if "champion" in values:
        where = say("with the current model")
    elif "other" in values:
        where = say("in “{other}”", other=short_name(str(values["other"]), 28))
    value, rest = (
        1 - float(each) if values["metric"] in error.opposites else float(each) for each in figures
    )
    base = 100
    if "{base}" in error.compared:
        while 0 < base * round(rest or value, 12) < 2.5:
            base *= 10
        shown = [words.count(round(base * each)) for each in (value, rest)]
    else:
        shown = [in_unit(each, words, error.key) for each in (value, rest)]
    said = {"base": words.count(base), "place": place_of(finding, words), "where": where}
    return in_words(error.compared, error, words, **said, value=shown[0], rest=shown[1])


def _in_return(error: ErrorWords, finding: Finding, words: Wording) -> str:
    """Say so if the group pays for this error with clearly less of another."""
    others = (each for each in words.task.errors if each != error and each.in_return)
    return words.sentences(
        *(words.say(each.in_return) for each in others if has_less_of(each.key, finding, words.report))
    )
