"""Give the columns of a logged data set the names that they have in the test table, or say why it cannot."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from reportgen.errors import ReportgenError, listed, quoted
from reportgen.predictions import CANDIDATE
from reportgen.sources.classification.classes import Classes, class_key, positive_among
from reportgen.sources.formats.table import Table
from reportgen.sources.frame import Cases, Frame
from reportgen.sources.inference.column_roles import infer_roles
from reportgen.sources.multilabel_reader import read_sets
from reportgen.sources.report_inputs import OpenTables
from reportgen.sources.roles import Roles
from reportgen.sources.task_readers import infer_output
from reportgen.sources.values.column import Column, TablePart
from reportgen.tracking.predictions.logged_format import LoggedRoles

_ALIKE = "Log it with the same arguments as the test data."


def roles_of_test(opened: OpenTables) -> Roles:
    """Return the test table's roles for the candidate, inferring the columns that nothing has named."""
    roles = replace(opened.roles, outputs={CANDIDATE: opened.roles.outputs[CANDIDATE]})
    if roles.label and roles.outputs[CANDIDATE].is_named:
        return roles
    test, labels = Frame(opened.tables["test"]), opened.tables.get("labels")
    return infer_roles(Cases(test, Frame(labels) if labels else test), roles, infer_output, [])


def lined_up(table: Table, logged: LoggedRoles, roles: Roles, of_test: LoggedRoles | None) -> Table:
    """Return the table as `roles` can read it. `of_test` holds the test table's logged roles, if any."""
    frame, output = Frame(table), roles.outputs[CANDIDATE]
    _check_classes(frame, logged, roles)
    alike = _scores_alike(frame, logged, roles) | {output.predicted: logged.predicted, roles.id: logged.id}
    alike |= {} if roles.label_by_class else {roles.label: logged.label}
    if of_test and (of_test.scores or of_test.score or of_test.predicted):
        # The settings may name a column that was logged as an extra, which no other column can stand in for.
        own = {of_test.label, of_test.id, of_test.score, of_test.predicted, *of_test.scores.values()}
        alike = {name: column for name, column in alike.items() if name in own}
    elif output.flags_low:
        # The test table's score may be that of the other class, and a logged score never is.
        alike = {name: column for name, column in alike.items() if name not in output.score_columns}
    renamed = {name: column for name, column in alike.items() if name and column and not frame.find(name)}
    needed: dict[str, Sequence[str | None]] = {
        "labels": roles.label_columns,
        "scores": output.score_columns,
        "predictions": [] if output.is_predicted_spare else [output.predicted],
        "weights": [roles.weight],
        "counts": [roles.count],
        "clusters": [roles.cluster],
    }
    for what, names in needed.items():
        if lacking := [name for name in names if name and name not in renamed and not frame.find(name)]:
            raise ReportgenError(
                f"{frame.location} has nothing to match the test data's {what} in {quoted(lacking[0])}. "
                f"{_ALIKE}"
            )
    parts = {file: _Renamed(part, renamed) for file, part in table.parts.items()}
    return replace(table, parts=parts) if renamed else table


def _scores_alike(frame: Frame, logged: LoggedRoles, roles: Roles) -> dict[str | None, str | None]:
    """Map each score column of the test table to the logged column that scores the same class."""
    score, columns = roles.outputs[CANDIDATE].score, [*logged.scores.values()]
    if score is None or not columns:
        return {score: logged.score} if isinstance(score, str) else {}
    if isinstance(score, str):
        return {score: logged.scores[positive_among(logged.scores, roles.positive, frame.location)]}
    places = Classes(tuple(logged.scores)).positions([*score])
    return {name: columns[at] for name, at in zip(score.values(), places, strict=True) if at is not None}


def _check_classes(frame: Frame, logged: LoggedRoles, roles: Roles) -> None:
    """Refuse scores for classes that the test data lacks, and labels that only their places could match."""
    score = roles.outputs[CANDIDATE].score
    ours = {*map(class_key, score)} if isinstance(score, dict) else set()
    if score and len(logged.scores) > 2 and ours != {*map(class_key, logged.scores)}:
        theirs = (
            f"scores for {listed(score)}" if isinstance(score, dict) else f"the one column {quoted(score)}"
        )
        raise ReportgenError(
            f"{frame.location} has scores for {listed(logged.scores)}, but the test data has {theirs}. "
            f"{_ALIKE}"
        )
    is_unnamed = logged.task == "multilabel" and roles.classes and not logged.classes
    if is_unnamed and read_sets(frame.column(logged.label, "data.label")).names is None:
        raise ReportgenError(
            f"{frame.location} does not say which label each of its columns stands for. Log it with classes=."
        )


@dataclass(frozen=True)
class _Renamed:
    part: TablePart
    stored_as: Mapping[str, str]
    """The name in the file of each column that goes by another name."""

    @property
    def names(self) -> tuple[str, ...]:
        return (*self.stored_as, *(name for name in self.part.names if name not in self.stored_as.values()))

    def read(self, names: Sequence[str]) -> Mapping[str, Column]:
        stored = {name: self.stored_as.get(name, name) for name in names}
        columns = self.part.read([*stored.values()])
        return {name: replace(columns[own], name=name) for name, own in stored.items()}
