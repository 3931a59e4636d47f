"""Settings with every column that they leave open filled in from the tables."""

from collections.abc import Iterator

from reportgen.errors import ReportgenError
from reportgen.findings import about_data
from reportgen.report.model import Finding
from reportgen.settings.inputs import ChampionSettings, DataSettings
from reportgen.settings.model import Settings, threshold_name
from reportgen.sources.changes import changed
from reportgen.sources.columns.frame import Cases, Frame
from reportgen.sources.columns.layouts import LABELS
from reportgen.sources.columns.roles import (
    Roles,
    holds_scores,
    id_candidates,
    infer_id,
    infer_label,
    infer_output,
    matching,
    output_candidates,
    stated_in_file,
)
from reportgen.sources.columns_to_arrays import declared_classes
from reportgen.sources.values.classes import distinct_classes, read_labels


def named_columns(settings: Settings) -> Iterator[str]:
    data, champion, costs = settings.data, settings.champion, settings.costs
    amounts = (costs.false_positive, costs.false_negative) if costs else ()
    named = (data.label, data.id, data.count, data.weight, data.cluster, *amounts)
    yield from (name for name in named if isinstance(name, str))
    yield from Roles(data.score, data.predicted).columns
    yield from Roles(champion.score, champion.predicted).columns if champion else ()
    yield from (one.column for one in settings.slices.values())


def infer_settings(settings: Settings, cases: Cases, findings: list[Finding]) -> Settings:
    """The tables need not be aligned yet."""
    given = settings.data
    candidate, labels, champion = cases.candidate, cases.labels, cases.champion
    if given.label is None:
        outputs = Roles(given.score, given.predicted).columns if labels is candidate else []
        settings = changed(
            settings, "data", label=infer_label(labels, [labels.find(name) or "" for name in outputs])
        )
    label = labels.resolve(settings.data.label or "", "data.label")
    if given.id is None and (others := [frame for frame in (labels, champion) if frame is not candidate]):
        settings = changed(settings, "data", id=infer_id(candidate, others[0]))
    has_output = given.score is not None or given.predicted is not None
    candidate.load(
        [*named_columns(settings), *([] if has_output else output_candidates(candidate.table.names, label))]
    )
    labels.load(named_columns(settings))
    positive, threshold = stated_in_file(candidate, label)
    if given.positive is None and positive is not None:
        settings = changed(settings, "data", positive=positive)
    if not settings.thresholds and threshold is not None:
        settings = settings.model_copy(update={"thresholds": {threshold_name(threshold): threshold}})
        findings.append(about_data.THRESHOLD_FROM_FILE(threshold=threshold_name(threshold)))
    if not has_output:
        roles = _infer_output(settings, cases, candidate, "data")
        settings = changed(settings, "data", score=roles.score, predicted=roles.predicted)
    if settings.champion or champion is not candidate:
        settings = _infer_champion(settings, cases, findings)
    before, after = (Roles(data.score, data.predicted) for data in (given, settings.data))
    inferred = {
        about_data.LABEL_INFERRED: [] if given.label else [label],
        about_data.OUTPUT_INFERRED: [] if before == after else after.columns,
        about_data.ID_INFERRED: [] if given.id or not settings.data.id else [settings.data.id],
    }
    findings += [kind(column=_shown(names)) for kind, names in inferred.items() if names]
    return settings


def _shown(names: list[str]) -> str:
    return ", ".join(names) if len(names) <= 4 else f"{names[0]} … {names[-1]}"


def _infer_output(settings: Settings, cases: Cases, frame: Frame, key: str) -> Roles:
    data = settings.data
    labels = read_labels(cases.labels.column(data.label or "", "data.label"), declared_classes(data))
    if not labels.values:
        raise ReportgenError(
            f"{labels.column.title}: every label is missing. Check that it is the right column."
        )
    named = named_columns(
        settings if key == "data" else changed(settings, "data", score=None, predicted=None)
    )
    taken = {frame.find(name) or "" for name in named}
    # A competition's submission names its scores after the label.
    same_name = cases.labels is not cases.candidate and frame.find(labels.column.name)
    if same_name and not output_candidates(frame.table.names, same_name) and holds_scores(frame, same_name):
        return Roles(score=same_name)
    classes = data.classes or distinct_classes(labels.values)
    return infer_output(frame, labels.column.name, classes, data.positive, taken, key)


def _infer_champion(settings: Settings, cases: Cases, findings: list[Finding]) -> Settings:
    given, frame = settings.champion or ChampionSettings(), cases.champion
    roles = Roles(given.score, given.predicted)
    if not roles.columns:
        if frame is cases.candidate:
            raise ReportgenError(
                "champion: give its source, or the column that holds its score or predicted label."
            )
        roles = Roles(settings.data.score, settings.data.predicted)
        if not all(map(frame.find, roles.columns)):
            try:
                roles = _infer_output(settings, cases, frame, "champion")
            except ReportgenError:
                if (only := _only_score(cases, settings.data)) is None:
                    raise
                roles = only
        findings.append(about_data.CHAMPION_INFERRED(column=_shown(roles.columns)))
    frame.load([settings.data.id, settings.data.label, *roles.columns])
    champion = given.model_copy(update={"score": roles.score, "predicted": roles.predicted})
    return settings.model_copy(update={"champion": champion})


def _only_score(cases: Cases, data: DataSettings) -> Roles | None:
    """A champion's table of ids, perhaps labels, and one column of scores under any name."""
    frame, names = cases.champion, cases.champion.table.names
    known = {
        frame.find(data.label or ""),
        frame.find(data.id or ""),
        *id_candidates(names),
        *matching(names, LABELS),
    }
    others = [name for name in names if name not in known]
    if len(others) == 1 and not cases.candidate.find(others[0]) and holds_scores(frame, others[0]):
        return Roles(score=others[0])
    return None
