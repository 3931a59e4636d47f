"""Tell where each version stands, going by its records. Nothing is written."""

from collections.abc import Sequence
from datetime import date

from pydantic import Field

from reportgen.approval.sign_and_promote_rules import (
    excusable_blockers,
    newer_failures,
    policy_refusal,
    promotion_blockers,
)
from reportgen.approval.version_history import VersionHistory
from reportgen.errors import DeliveryError
from reportgen.report.figures import Part
from reportgen.report.gates import Verdict
from reportgen.report.signoff import SignOffState, conditions, review_date
from reportgen.tracking.records.model_records import ModelRecords
from reportgen.tracking.records.session import session
from reportgen.tracking.records.version_records import VersionRecords, open_version
from reportgen.tracking.uris import is_mlflow_uri


class Status(Part):
    """Where one version stands."""

    model: str
    version: str
    id: str | None
    """The id of the report of record, if the version has a report. `verdict` is that report's too."""
    verdict: Verdict | None
    signoff: SignOffState
    waiting_for: list[str]
    aliases: list[str]
    live: bool
    """True if the version holds the live alias, which is `champion` unless the policy names another."""
    conditions: list[str]
    review_by: date | None
    recheck: Verdict | None
    alarms: list[str] = Field(exclude=True)
    """The reasons why the version should not hold the aliases that it has."""
    remarks: list[str] = Field(exclude=True)


def _status_of(version: str, history: VersionHistory, aliases: Sequence[str]) -> Status:
    record = history.of_record
    decisions, in_force = history.decisions(record), history.decisions(history.in_force)
    alarms = (
        [*promotion_blockers(history, in_force), *excusable_blockers(history, in_force)] if aliases else []
    )
    remarks = [*history.problems, *history.remarks, *newer_failures(history)]
    if record and not history.held_before and (missed := history.missed_keys(record)):
        remarks.append(" ".join(policy_refusal(history.uri, record.id, missed)))
    return Status(
        model=history.rules.model,
        version=version,
        id=record.id if record else None,
        verdict=record.summary.verdict if record else None,
        signoff=history.state,
        waiting_for=decisions.waiting if record else [],
        aliases=sorted(aliases),
        live=history.rules.live_alias in aliases,
        conditions=conditions(decisions.signoffs),
        review_by=review_date(decisions.signoffs),
        recheck=history.recheck,
        alarms=alarms,
        remarks=[each for each in remarks if each not in alarms],
    )


def statuses(target: str, tracking_uri: str | None = None, *, only_with_alias: bool = False) -> list[Status]:
    """Return the status of the version that a URI names, or of each version of a model, oldest first."""
    if is_mlflow_uri(target):
        with open_version(target, tracking_uri) as records:
            return [status_at(records)]
    with session(tracking_uri) as opened:
        model = ModelRecords(opened, target)
        if only_with_alias:
            numbers = sorted(set(model.aliases.values()), key=int)
            return [status_at(VersionRecords(opened, (model, model.version(each)))) for each in numbers]
        return [status_at(VersionRecords.from_search(model, each)) for each in model.versions().values()]


def status_at(records: VersionRecords) -> Status:
    """Return a version's status. If it holds an alias, judge it for that alias and verify its files."""
    aliases = [alias for alias, number in records.model.aliases.items() if number == records.number]
    history = records.history()
    if aliases and history.rules.live_alias not in aliases:
        history = records.history(min(aliases))
    status = _status_of(records.number, history, aliases)
    try:
        if aliases and history.in_force:
            records.bundles.files_of(history.in_force)
    except DeliveryError as error:
        return status.model_copy(update={"alarms": [*status.alarms, " ".join(str(error).split())]})
    return status
