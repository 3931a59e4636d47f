"""What the checks found, and the data that they rest on."""

from collections.abc import Iterator

from reportgen.rendering.words.findings import all_findings, finding_text
from reportgen.rendering.words.user_text import shortened
from reportgen.rendering.words.wording import Wording
from reportgen.report.judgements import by_consequence

_MOST_ALIKE = 12
_LONGEST_TEXT = 4_000
_EXCLUSIONS = ("rows-chosen", "rows-dropped", "zero-weight-rows", "labels-unused", "labels-ignored")


def findings(words: Wording) -> dict[str, object]:
    data = [(name, text) for name, text in _test_data(words) if text]
    return listed_findings(words) | {"data": data, "chosen_rows": _chosen_rows(words)}


def listed_findings(words: Wording) -> dict[str, object]:
    own = words.own
    kinds = [
        ([finding_text(finding, words) for finding in alike[:_MOST_ALIKE]], len(alike[_MOST_ALIKE:]))
        for alike in by_consequence(all_findings(words.report))
    ]
    return {
        "kinds": kinds,
        "lines": sum(1 + len(alike) for alike, _more in kinds),
        "data": [],
        "purpose": shortened(own.purpose or "", _LONGEST_TEXT),
        "intended_use": shortened(own.intended_use or "", _LONGEST_TEXT),
        "limitations": [shortened(text, _LONGEST_TEXT) for text in own.limitations],
    }


def period(words: Wording) -> str:
    if not (dates := words.report.data.period):
        return ""
    first, last = map(words.language.date, dates)
    return first if first == last else words.say("{low} to {high}", low=first, high=last)


def _chosen_rows(words: Wording) -> str:
    """For page 1, as a result on some of the rows must not pass for one on all."""
    where = words.report.settings.data.where
    return shortened("; ".join(f"{name} = {' / '.join(values)}" for name, values in where.items()), 120)


def _test_data(words: Wording) -> Iterator[tuple[str, str]]:
    report, data, say = words.report, words.report.data, words.say
    unstated = say("Not stated.")
    left_out = [
        finding_text(finding, words).sentence for finding in report.findings if finding.code in _EXCLUSIONS
    ]
    yield say("Population"), shortened(words.own.description or unstated, _LONGEST_TEXT)
    yield say("Period"), period(words) or unstated
    yield say("Cases"), words.task.cases(words)
    yield say("Outcome"), words.task.truth(words)
    yield say("Left out"), words.sentences(*left_out) or say("Nothing: every row that was supplied counts.")
    yield say("Weights"), say(words.task.weights) if data.weighted else ""
    yield say("Independent clusters"), "" if data.clusters is None else words.count(data.clusters)
    yield say("Model output"), words.task.output(words)
