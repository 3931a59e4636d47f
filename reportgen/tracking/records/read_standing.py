"""Read what blocks a version's promotion, and from that where each version stands. Nothing is written."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from reportgen.approval.sign_and_promote_rules import promotion_blockers
from reportgen.approval.standing_rules import standing_of
from reportgen.approval.version_history import VersionHistory
from reportgen.errors import DeliveryError, ReportgenError
from reportgen.report.standing import EXCUSABLE, Blocker, ModelStanding, Standing
from reportgen.tracking.errors import StoreError, UnreachableError, faults_explained
from reportgen.tracking.records.model_records import ModelRecords
from reportgen.tracking.records.read_earlier_releases import earlier_displacements
from reportgen.tracking.records.version_records import VersionRecords

_MODELS_AT_ONCE = 8
Progress = Callable[[int, int], None]
"""A function that is told how many models have been read, and how many there are."""


def history_for_promotion(
    records: VersionRecords, alias: str | None = None, also_alias: str | None = None
) -> VersionHistory:
    """Return the version's history, with any alias that it lost to a promotion by release 1.1.

    Finding those takes a search of all versions, which is skipped where it cannot allow a promotion.
    """
    history = records.history(alias, also_alias)
    if history.held_before or not any(each.decision == "approve" for each in history.signoffs):
        return history
    displaced = earlier_displacements(records.model, records.version)
    return replace(history, promotions=(*displaced, *history.promotions))


def file_blockers(records: VersionRecords, history: VersionHistory) -> list[Blocker]:
    """Return what is wrong with the files of the report in force.

    A first promotion needs every stored copy to be undamaged. Going back to an alias needs one good copy.
    """
    if (report := history.in_force) is None:
        return []
    read = {each.name: each for each in (report.uploads_of_same_files[0], report.latest_upload)}
    uploads = () if history.held_before else read.values()
    faults = [fault for each in uploads for fault in records.bundles.damage_unless_verified(each)]
    try:
        if not faults:
            records.bundles.files_of(report)
    except DeliveryError as error:
        faults = [str(error)]
    return [Blocker("files", " ".join(each.split())) for each in faults]


def _file_blockers_or_denial(records: VersionRecords, history: VersionHistory) -> list[Blocker]:
    """Count a run that MLflow will not open as a blocker, so that one idle version does not hide the rest."""
    try:
        with faults_explained(records.client.tracking_uri):
            return file_blockers(records, history)
    except UnreachableError:
        raise
    except StoreError as error:
        return [Blocker("unreadable", " ".join(str(error).split()))]


def version_standing(records: VersionRecords, *, verify_files: bool = True) -> Standing:
    aliases = _aliases_of(records)

    def judged(history: VersionHistory, *, is_held: bool) -> list[Blocker]:
        found = list(promotion_blockers(history, history.decisions(history.in_force)))
        # Files are large, so they are downloaded only if they are in use or could change the answer.
        if verify_files and is_held:
            found += file_blockers(records, history)
        elif verify_files and all(each.kind in EXCUSABLE for each in found):
            found += _file_blockers_or_denial(records, history)
        return found

    history = history_for_promotion(records)
    is_live = history.rules.live_alias in aliases
    blockers = judged(history, is_held=is_live)
    alarms = blockers if is_live else []
    if aliases and not is_live:
        alarms = judged(history_for_promotion(records, min(aliases)), is_held=True)
    return standing_of(records.number, history, aliases, blockers, alarms)


def _aliases_of(records: VersionRecords) -> list[str]:
    return sorted(alias for alias, number in records.model.aliases.items() if number == records.number)


def model_standing(model: ModelRecords, newest: int | None, *, past_errors: bool = False) -> ModelStanding:
    """Return where a model stands, with its `newest` versions and all that hold an alias. None reads all.

    With `past_errors`, a version that cannot be read is listed as such instead of raising.
    """
    shown = versions_to_show(model, newest)
    policy = model.policy(faults := model.faults())
    live_alias = model.live_alias(policy)

    def read(records: VersionRecords) -> Standing:
        try:
            with faults_explained(records.client.tracking_uri):
                return version_standing(records)
        except ReportgenError as error:
            if isinstance(error, UnreachableError) or not past_errors:
                raise
            aliases = _aliases_of(records)
            return Standing(
                model=model.name,
                version=records.number,
                aliases=aliases,
                live=live_alias in aliases,
                blockers=(Blocker("unreadable", str(error)),),
            )

    standings = tuple(map(read, shown))
    # The policy describes the model. What it leaves out comes from the live version, or else the newest.
    in_order = sorted(zip(standings, shown, strict=True), key=lambda each: not each[0].live)
    reports = (records.history().in_force for standing, records in in_order if standing.id)
    described = [policy.parsed.model] if policy else []
    described += [each.summary.settings.model for each in reports if each]
    return ModelStanding(
        model.name,
        standings,
        older=0 if newest == 0 else len(model.versions_found_once) - len(shown),
        live_alias=live_alias,
        is_policy_lost=policy is None and bool(faults),
        owner=next((each.owner for each in described if each.owner), None),
        risk_tier=next((each.risk_tier for each in described if each.risk_tier), None),
    )


def versions_to_show(model: ModelRecords, newest: int | None) -> list[VersionRecords]:
    """Open the `newest` versions and all that hold an alias, newest first."""
    held = set(model.aliases.values())
    if newest == 0:
        numbers = sorted(held, key=int, reverse=True)
        return [VersionRecords(model.session, (model, model.version(each))) for each in numbers]
    found = model.versions_found_once
    wanted = held.union(list(reversed(found))[:newest])
    return [VersionRecords.from_search(model, found[each]) for each in reversed(found) if each in wanted]


def model_standings(
    models: Sequence[ModelRecords],
    newest: int | None,
    *,
    progress: Progress | None = None,
) -> list[ModelStanding]:
    """Return where each model stands. One that cannot be read says why, and does not stop the others.

    Several are read at once, since most of the time is spent waiting. Each needs a session of its own.
    """

    def read(model: ModelRecords) -> ModelStanding:
        client = model.session.client
        try:
            with faults_explained(client.tracking_uri):
                return model_standing(model, newest)
        except ReportgenError as error:
            if isinstance(error, UnreachableError):
                # If this fails too, MLflow itself is down, and not only the store of this model's files.
                with faults_explained(client.tracking_uri):
                    client.search_registered_models(max_results=1)
            return ModelStanding(model.name, problem=" ".join(str(error).split()))

    found = []
    with ThreadPoolExecutor(_MODELS_AT_ONCE) as pool:
        for standing in pool.map(read, models):
            found.append(standing)
            if progress:
                progress(len(found), len(models))
    return found
