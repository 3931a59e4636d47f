"""The roles that `log_predictions` stored. The user's own settings come first."""

from collections.abc import Collection
from dataclasses import replace

from reportgen.errors import ReportgenError, quoted
from reportgen.predictions import CANDIDATE, CHAMPION
from reportgen.sources.classification.classes import class_key, positive_among
from reportgen.sources.roles import Roles
from reportgen.tracking.logged_format import LoggedRoles


def with_candidate_roles(
    roles: Roles, logged: LoggedRoles, uri: str, gated: Collection[str | None] = ()
) -> Roles:
    """Logged slices are used if the settings have none, or if they are among those that gates name."""
    slices = {
        name: one
        for name, one in logged.slices.items()
        if name not in roles.slices and (name in gated or not roles.slices)
    }
    roles = replace(
        roles, label=roles.label or logged.label, id=roles.id or logged.id, task=roles.task or logged.task
    )
    roles = replace(roles, positive=roles.positive or logged.positive, slices={**roles.slices, **slices})
    return _with_output(replace(roles, classes=roles.classes or logged.classes), CANDIDATE, logged, uri)


def with_champion_roles(roles: Roles, logged: LoggedRoles, uri: str) -> Roles:
    """The champion's score is that of the candidate's positive class, whichever it was logged with."""
    if roles.positive is None and 0 < len(logged.scores) <= 2:
        roles = replace(roles, positive=positive_among(logged.scores, None, uri))
    return _with_output(roles, CHAMPION, logged, uri)


def _with_output(roles: Roles, model: str, logged: LoggedRoles, uri: str) -> Roles:
    own, scores, positive = roles.outputs[model], logged.scores, roles.positive
    if not own.is_named:
        score = (
            scores[positive_among(scores, positive, uri)] if 0 < len(scores) <= 2 else scores or logged.score
        )
        return roles.with_output(model, score=score, predicted=logged.predicted)
    for name, column in scores.items():
        if column == own.score and positive and class_key(name) != class_key(positive):
            raise ReportgenError(
                f"{own.key}.score: {quoted(column)} was logged as the score for {quoted(name)}, but the "
                f"positive class is {quoted(positive)}. Leave {own.key}.score unset, or change data.positive."
            )
    return roles
