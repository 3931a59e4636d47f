"""Turn the assessments on a run's traces into columns of grades, one for each scorer."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from math import fsum, isfinite
from typing import TYPE_CHECKING, NamedTuple

from reportgen.settings.data_sections import Grader
from reportgen.settings.grades import grade_key
from reportgen.sources.own_columns import VERDICTS
from reportgen.tracking.predictions.traces.inputs import digest

if TYPE_CHECKING:
    from mlflow.entities import Assessment, TraceInfo

Grade = bool | float | None

BY_PERSON = "_by_person"
SESSION = "mlflow.trace.session"
_GRADERS: dict[str, Grader] = {"CODE": "code", "LLM_JUDGE": "model", "HUMAN": "person"}
_WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0, **VERDICTS}
# A judge that is asked for a rating often answers in text. A longer number may be a code from the answer.
_RATING = re.compile(r"-?[0-9]{1,3}(\.[0-9]+)?")
_LONGEST_NAME = 34
"""This leaves room in a metric's key for the endings that tell it from another."""


@dataclass(frozen=True)
class Scorer:
    """What one name of assessment says about each trace."""

    name: str
    grades: list[Grade]
    by_person: list[Grade] | None
    """A person's own grades, where people graded beside code or a model without overriding it."""
    graders: tuple[Grader, ...]
    unreadable: int
    """The number of traces whose assessment is neither a pass, a fail nor a number."""
    combined: int
    """The number of traces whose grade was made from several assessments."""
    is_of_sessions: bool

    @property
    def is_usable(self) -> bool:
        """Whether it grades single answers, and more often than it describes them in words."""
        return not self.is_of_sessions and sum(grade is not None for grade in self.grades) > self.unreadable


class _Opinion(NamedTuple):
    first: "Assessment"
    """The assessment as it was first logged, which says whose it is."""
    valid: "Assessment"
    """The same assessment, or the last of those that overrode it."""

    @property
    def is_a_persons(self) -> bool:
        return bool(self.first.source.source_type == "HUMAN")

    @property
    def run_id(self) -> str | None:
        return (self.first.metadata or {}).get("mlflow.assessment.sourceRunId")

    @property
    def value(self) -> object:
        feedback = self.valid.feedback
        return feedback.value if feedback and not feedback.error else None

    @property
    def is_a_crash(self) -> bool:
        """Whether the scorer itself raised, so that any value beside this one is from another attempt."""
        error = self.valid.feedback and self.valid.feedback.error
        return bool(error and error.error_code == "SCORER_ERROR")


def scorers_in(traces: Sequence["TraceInfo"], run_id: str, taken: Collection[str]) -> dict[str, Scorer]:
    """Return the scorers in the order of their keys, none of which is in `taken`."""
    by_name: dict[str, dict[int, list[_Opinion]]] = defaultdict(lambda: defaultdict(list))
    for row, trace in enumerate(traces):
        for opinion in _opinions(trace):
            # A trace can be evaluated again in another run, and then holds the assessments of both.
            if opinion.is_a_persons or opinion.run_id in (None, run_id):
                by_name[opinion.first.name][row].append(opinion)
    keys = _keys(by_name, taken)
    return {keys[name]: _scorer(name, by_name[name], traces) for name in sorted(keys, key=keys.__getitem__)}


def _opinions(trace: "TraceInfo") -> Iterator[_Opinion]:
    feedback = {one.assessment_id: one for one in trace.assessments if one.feedback}
    overridden = {one.overrides for one in feedback.values() if one.overrides}
    for valid in feedback.values():
        if valid.valid is False or valid.assessment_id in overridden:
            continue
        first, earlier = valid, dict(feedback)
        while first.overrides in earlier:
            first = earlier.pop(first.overrides)
        yield _Opinion(first, valid)


def _scorer(name: str, by_row: dict[int, list[_Opinion]], traces: Sequence["TraceInfo"]) -> Scorer:
    every = [one for opinions in by_row.values() for one in opinions]
    is_automatic = not all(one.is_a_persons for one in every)
    deciding, checking = list[list[_Opinion]](), list[list[_Opinion]]()
    for row in range(len(traces)):
        opinions = [one for one in by_row.get(row, ()) if not one.is_a_crash]
        by_people = [one for one in opinions if one.is_a_persons]
        automatic = [one for one in opinions if not one.is_a_persons]
        # What is logged afterwards, as by a monitor, only fills the gaps that the evaluation left.
        own = [one for one in automatic if one.run_id] or automatic
        deciding.append(own if is_automatic else by_people)
        checking.append(by_people if is_automatic else [])
    graders = {
        _GRADERS.get(each.source.source_type)
        for opinions in deciding
        for one in opinions
        if _grade_of(one.value) is not None
        for each in one
    }
    return Scorer(
        name,
        _column(deciding, traces),
        _column(checking, traces) if any(checking) else None,
        tuple(grader for grader in _GRADERS.values() if grader in graders),
        unreadable=sum(any(_is_unreadable(one.value) for one in opinions) for opinions in deciding),
        combined=sum(len(opinions) > 1 for opinions in deciding),
        is_of_sessions=all(SESSION in (one.first.metadata or {}) for one in every if one.run_id)
        and any(one.run_id for one in every),
    )


def _column(by_row: Sequence[Sequence[_Opinion]], traces: Sequence["TraceInfo"]) -> list[Grade]:
    grades = [_combined([_grade_of(one.value) for one in opinions]) for opinions in by_row]
    # MLflow also scores a prediction that crashed, and an empty answer passes many a check.
    grades = [
        None if trace.state == "ERROR" and grade is not False else grade
        for grade, trace in zip(grades, traces, strict=True)
    ]
    if any(isinstance(grade, float) for grade in grades):
        return [None if grade is None else float(grade) for grade in grades]
    return grades


def _combined(grades: Sequence[Grade]) -> Grade:
    """Return one grade for several, whatever their order: a pass only if all pass, or the numbers' mean."""
    known = [grade for grade in grades if grade is not None]
    are_marks = all(isinstance(grade, bool) for grade in known)
    if are_marks and not all(known):
        return False
    if not known or len(known) < len(grades):
        return None
    return True if are_marks else fsum(grade / len(known) for grade in known)


def _grade_of(value: object) -> Grade:
    if isinstance(value, str):
        word = value.strip().casefold()
        if word in _WORDS:
            return bool(_WORDS[word])
        return float(word) if _RATING.fullmatch(word) else None
    if isinstance(value, bool):
        return value
    return float(value) if isinstance(value, int | float) and isfinite(value) else None


def _is_unreadable(value: object) -> bool:
    return isinstance(value, str | list | dict) and _grade_of(value) is None


def _keys(names: Collection[str], taken: Collection[str]) -> dict[str, str]:
    """Give each name a key that a metric may have. A name that is one already stays as it is."""
    keys = {name: _key(name, taken) for name in names}
    sharing = Counter(key.casefold() for key in keys.values())
    return {
        name: key if sharing[key.casefold()] == 1 or name == key.casefold() else f"{key}_{digest(name)[:4]}"
        for name, key in keys.items()
    }


def _key(name: str, taken: Collection[str]) -> str:
    key = grade_key(name[:_LONGEST_NAME]).rstrip("_")
    is_derived = key.casefold().endswith((BY_PERSON, "_judged"))
    return f"{key}_grade" if is_derived or key.casefold() in taken else key
