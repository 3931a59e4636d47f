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
SOURCE_RUN = "mlflow.assessment.sourceRunId"
_DEFINITION = "mlflow.assessment.scorerDigest"
_GRADERS: dict[str, Grader] = {"CODE": "code", "LLM_JUDGE": "model", "HUMAN": "person"}
_WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0, **VERDICTS}
# A judge that is asked for a rating often answers in text. A longer number may be a code from the answer.
_RATING = re.compile(r"-?[0-9]{1,3}(\.[0-9]+)?")
_LONGEST_NAME = 34
"""This leaves room in a metric's key for the endings that tell it from another."""


@dataclass(frozen=True)
class Scorer:
    """What the feedback of one name says about each trace."""

    name: str
    grades: list[Grade]
    by_person: list[Grade] | None
    """A person's own grades, where people graded beside code or a model without overriding it."""
    graders: tuple[Grader, ...]
    definitions: frozenset[str]
    """MLflow's hashes of the scorer's code or instructions. Its early releases record none."""
    is_usable: bool
    """Whether it grades single answers, and more often than it describes them in words."""
    combined: int
    """The number of traces whose grade was made from several assessments."""
    overridden: int
    """The number of traces on which the grade of code or a model was overridden."""


class _Feedback(NamedTuple):
    first: "Assessment"
    """The assessment as it was first logged, which says whose it is."""
    valid: "Assessment"
    """The same assessment, or the last of those that overrode it."""

    @property
    def is_by_person(self) -> bool:
        return bool(self.first.source.source_type == "HUMAN")

    @property
    def metadata(self) -> dict[str, str]:
        return self.first.metadata or {}

    @property
    def run_id(self) -> str | None:
        return self.metadata.get(SOURCE_RUN)

    @property
    def value(self) -> object:
        feedback = self.valid.feedback
        return feedback.value if feedback and not feedback.error else None

    @property
    def scorer_raised(self) -> bool:
        error = self.valid.feedback and self.valid.feedback.error
        return bool(error and error.error_code == "SCORER_ERROR")


def scorers_in(traces: Sequence["TraceInfo"], run_id: str, taken: Collection[str]) -> dict[str, Scorer]:
    """Return the scorers in the order of their keys, none of which is in `taken`."""
    # A trace can be evaluated again in another run, and then holds the assessments of both.
    found = [
        (row, one)
        for row, trace in enumerate(traces)
        for one in _feedback_on(trace)
        if one.is_by_person or one.run_id in (None, run_id)
    ]
    worked = {one.metadata.get(_DEFINITION) for _, one in found if not one.scorer_raised} - {None}
    by_name: dict[str, list[list[_Feedback]]] = defaultdict(lambda: [[] for _ in traces])
    for row, one in found:
        if not one.scorer_raised:
            by_name[one.first.name][row].append(one)
        elif one.metadata.get(_DEFINITION) not in worked:
            # An error is logged under the scorer's name, and its grades may have other names. So the name
            # stands for a lost grade only if the scorer never worked.
            by_name.setdefault(one.first.name, [[] for _ in traces])
    keys = _keys(by_name, taken)
    return {keys[name]: _scorer(name, by_name[name]) for name in sorted(keys, key=keys.__getitem__)}


def _feedback_on(trace: "TraceInfo") -> Iterator[_Feedback]:
    feedback = {one.assessment_id: one for one in trace.assessments if one.feedback}
    overridden = {one.overrides for one in feedback.values() if one.overrides}
    for valid in feedback.values():
        if valid.valid is False or valid.assessment_id in overridden:
            continue
        first, earlier = valid, dict(feedback)
        while first.overrides in earlier:
            first = earlier.pop(first.overrides)
        yield _Feedback(first, valid)


def _scorer(name: str, rows: list[list[_Feedback]]) -> Scorer:
    by_people = [[one for one in row if one.is_by_person] for row in rows]
    automatic = [[one for one in row if not one.is_by_person] for row in rows]
    # What is logged afterwards, as by a monitor, only fills the gaps that the evaluation left.
    automatic = [[one for one in row if one.run_id] or row for row in automatic]
    deciding = automatic if any(automatic) else by_people
    every = [one for row in deciding for one in row]
    graded = [one for one in every if _grade_of(one.value) is not None]
    sources = {each.source.source_type for one in graded for each in (one.first, one.valid)}
    grades = _column(deciding)
    in_words = sum(any(_is_unreadable(one.value) for one in row) for row in deciding)
    is_of_sessions = {SESSION in one.metadata for one in every if one.run_id} == {True}
    return Scorer(
        name,
        grades,
        by_person=_column(by_people) if any(automatic) and any(by_people) else None,
        graders=tuple(grader for source, grader in _GRADERS.items() if source in sources),
        definitions=frozenset(filter(None, (one.metadata.get(_DEFINITION) for one in every))),
        is_usable=not is_of_sessions and sum(grade is not None for grade in grades) > in_words,
        combined=sum(len(row) > 1 for row in deciding),
        overridden=sum(any(one.first is not one.valid for one in row) for row in automatic),
    )


def _column(rows: Sequence[Sequence[_Feedback]]) -> list[Grade]:
    grades = [_combined([_grade_of(one.value) for one in row]) for row in rows]
    if any(isinstance(grade, float) for grade in grades):
        return [None if grade is None else float(grade) for grade in grades]
    return grades


def _combined(grades: Sequence[Grade]) -> Grade:
    """Return one grade for several, whatever their order: a pass only if all pass, or the numbers' mean."""
    known = [grade for grade in grades if grade is not None]
    are_pass_or_fail = all(isinstance(grade, bool) for grade in known)
    if are_pass_or_fail and not all(known):
        return False
    if not known or len(known) < len(grades):
        return None
    return True if are_pass_or_fail else fsum(grade / len(known) for grade in known)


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
    """Give each name a metric's key of its own. Where names would share one, a hash tells them apart."""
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
