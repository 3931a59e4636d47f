"""Settings from the roles that `log_predictions` stored. The user's own settings come first."""

from collections.abc import Iterable, Mapping

from reportgen.errors import ReportgenError, listed, quoted
from reportgen.settings.model import Settings
from reportgen.sources.changes import changed
from reportgen.sources.values.classes import class_key, usual_positive
from reportgen.tracking.logged_format import LoggedRoles


def with_candidate_roles(settings: Settings, roles: LoggedRoles, uri: str) -> Settings:
    data = settings.data
    positive = data.positive or roles.positive
    settings = changed(
        settings, "data", label=data.label or roles.label, id=data.id or roles.id, positive=positive
    )
    if not (data.score or data.predicted):
        score = _score(roles.scores, positive, uri)
        settings = changed(settings, "data", score=score, predicted=roles.predicted)
    _check_class(settings.data.score, roles, positive, "data.score")
    gated = {gate.slice for gate in settings.gates.values()} - settings.slices.keys()
    logged = {name: one for name, one in roles.slices.items() if name in gated or not settings.slices}
    return settings.model_copy(update={"slices": settings.slices | logged})


def with_champion_roles(settings: Settings, roles: LoggedRoles, uri: str) -> Settings:
    """The champion's score is that of the candidate's positive class, whichever it was logged with."""
    positive = settings.data.positive
    if positive is None and 0 < len(roles.scores) <= 2:
        positive = positive_among(roles.scores, None, uri)
        settings = changed(settings, "data", positive=positive)
    if settings.champion and not (settings.champion.score or settings.champion.predicted):
        score = _score(roles.scores, positive, uri)
        settings = changed(settings, "champion", score=score, predicted=roles.predicted)
    _check_class(settings.champion and settings.champion.score, roles, positive, "champion.score")
    return settings


def positive_among(classes: Iterable[str], positive: str | None, uri: str) -> str:
    """The positive class as this model spells it."""
    classes = list(classes)
    wanted = positive or usual_positive(classes)
    if wanted is None:
        raise ReportgenError(f"{uri} scores {listed(classes)}. Say which class to flag with data.positive.")
    for name in classes:
        if class_key(name) == class_key(wanted):
            return name
    raise ReportgenError(
        f"{uri} has a score for {listed(classes)}, but the positive class is {quoted(wanted)}. "
        "Change data.positive, or log that class's score, with the labels spelt the same way."
    )


def _score(scores: Mapping[str, str], positive: str | None, uri: str) -> str | dict[str, str] | None:
    if 0 < len(scores) <= 2:
        return scores[positive_among(scores, positive, uri)]
    return dict(scores) or None


def _check_class(score: object, roles: LoggedRoles, positive: str | None, key: str) -> None:
    for name, column in roles.scores.items():
        if column == score and positive and class_key(name) != class_key(positive):
            raise ReportgenError(
                f"{key}: {quoted(column)} was logged as the score for {quoted(name)}, but the positive class "
                f"is {quoted(positive)}. Leave {key} unset, or change data.positive."
            )
