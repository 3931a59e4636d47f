"""Move an alias, one promotion at a time, with a record that survives any interruption.

MLflow cannot move an alias conditionally. So a promotion records that it has begun, waits for any other
promotion that has begun, and checks the rules again just before and just after the move.
"""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from time import monotonic, sleep

from reportgen.approval.record_types import Promotion
from reportgen.approval.sign_and_promote_rules import standing_rejections
from reportgen.errors import DeliveryError, NotApprovedError, ReportgenError
from reportgen.tracking.errors import AbsentError, StoreError, faults_explained
from reportgen.tracking.records.run_files import PromotionStep, RecordEntry, promotion_label
from reportgen.tracking.records.version_records import VersionRecords
from reportgen.tracking.registry import move_alias

LONGEST_TURN = 30
"""The seconds after which a promotion that has not moved the alias is taken to have been interrupted."""
_MOST_ATTEMPTS = 10


def move_alias_in_turn(records: VersionRecords, alias: str, checked: Callable[[], Promotion]) -> Promotion:
    """Move the alias to the version once no other promotion is under way, and record the promotion.

    `checked` judges the version as the store has it at that moment, and raises if it may not take the alias.
    """
    given_up: set[str] = set()
    for _ in range(_MOST_ATTEMPTS):
        _wait_for_others(records, alias, given_up)
        if finished := _finish_interrupted(records, alias):
            return finished
        if (promotion := checked()).replaced == promotion.version:
            return promotion
        begun = records.add(promotion, promotion_label("begun", alias))
        if _move(records, promotion, begun, given_up, checked):
            return promotion
    raise DeliveryError(f"Other promotions keep moving the alias {alias}. Nothing was changed; try again.")


def complete_interrupted_promotions(records: VersionRecords) -> None:
    """Finish the record of any promotion of this version that was interrupted after the alias moved.

    A promotion is left unfinished if the version has been rejected since.
    """
    for alias, number in records.model.aliases.items():
        promotion = _interrupted(records, alias) if number == records.number else None
        if promotion and not _rejections(records, alias):
            _complete(records, promotion)


def _move(
    records: VersionRecords,
    promotion: Promotion,
    begun: RecordEntry,
    given_up: set[str],
    checked: Callable[[], Promotion],
) -> bool:
    """Try to move the alias. Return False if another promotion came between, so that this must retry."""
    alias, done_before = promotion.alias, _steps(records, "done", promotion.alias)
    with _withdrawn_on_failure(records, promotion):
        records.session.refresh()
        is_first = all(begun.at < each.at for each in _under_way(records, alias, given_up))
        if is_first:
            _wait_for_others(records, alias, given_up)
        now = checked() if is_first else None
        if now is None or (now.replaced, now.report) != (promotion.replaced, promotion.report):
            _withdraw(records, promotion)
            return False
        move_alias(records.client, promotion.model, alias, promotion.version)
    with _after_the_move(records, alias):
        records.session.refresh()
        between = [each for each in _steps(records, "done", alias) if each not in done_before]
        others = _read(records, [each for each in between if each.digest != begun.digest])
        if others and records.model.aliases.get(alias) == records.number:
            _undo(records, promotion, others[-1].version)
            return False
        _conclude(records, promotion)
    return True


def _finish_interrupted(records: VersionRecords, alias: str) -> Promotion | None:
    """Finish the record of an interrupted promotion to the alias. Return it if it is this version's."""
    if (promotion := _interrupted(records, alias)) is None:
        return None
    if promotion.version != records.number:
        _complete(records.sibling(promotion.version), promotion)
        return None
    with _after_the_move(records, alias):
        _conclude(records, promotion)
    return promotion


def _conclude(records: VersionRecords, promotion: Promotion) -> None:
    """Complete a promotion whose alias has moved, or undo the move if a rejection arrived meanwhile."""
    if rejections := _rejections(records, promotion.alias):
        _undo(records, promotion, promotion.replaced)
        heading = f"{records.uri} may not take the alias {promotion.alias}, so the move was undone:"
        raise NotApprovedError("\n  ".join([heading, *rejections]))
    _complete(records, promotion)


def _rejections(records: VersionRecords, alias: str) -> list[str]:
    history = records.history(alias)
    return list(standing_rejections(history.decisions(history.in_force)))


def _complete(records: VersionRecords, promotion: Promotion) -> None:
    # The replaced version may have been deleted since an interruption.
    with suppress(AbsentError):
        if promotion.replaced:
            records.sibling(promotion.replaced).add(promotion, promotion_label("displaced", promotion.alias))
    records.add(promotion, promotion_label("done", promotion.alias))


def _undo(records: VersionRecords, promotion: Promotion, holder: str | None) -> None:
    if records.model.aliases.get(promotion.alias) == records.number:
        move_alias(records.client, promotion.model, promotion.alias, holder)
    _withdraw(records, promotion)


def _withdraw(records: VersionRecords, promotion: Promotion) -> None:
    records.add(promotion, promotion_label("withdrawn", promotion.alias))
    records.session.refresh()


@contextmanager
def _withdrawn_on_failure(records: VersionRecords, promotion: Promotion) -> Iterator[None]:
    """Withdraw the promotion if the block fails, so that other promotions do not wait for it.

    A request that failed may have moved the alias all the same, and in that case nothing is withdrawn.
    """
    address = records.client.tracking_uri
    try:
        with faults_explained(address):
            yield
    except ReportgenError:
        with suppress(StoreError), faults_explained(address):
            records.session.refresh()
            if records.model.aliases.get(promotion.alias) != records.number:
                _withdraw(records, promotion)
        raise


@contextmanager
def _after_the_move(records: VersionRecords, alias: str) -> Iterator[None]:
    """Add to any failure of the store in the block that the alias has already moved."""
    try:
        with faults_explained(records.client.tracking_uri):
            yield
    except StoreError as error:
        raise DeliveryError(
            f"{error}\nThe alias {alias} has moved, but the promotion is not finished. Run the command again."
        ) from None


def _wait_for_others(records: VersionRecords, alias: str, given_up: set[str]) -> None:
    deadline = monotonic() + LONGEST_TURN
    while others := _under_way(records, alias, given_up):
        if monotonic() > deadline:
            given_up.update(each.digest for each in others)
            return
        sleep(0.25)
        records.session.refresh()


def _under_way(records: VersionRecords, alias: str, given_up: Collection[str]) -> list[RecordEntry]:
    """Return the promotions of other versions that began recently and have not moved the alias yet."""
    since = datetime.now(UTC) - timedelta(seconds=LONGEST_TURN)
    holder = f"v{records.model.aliases.get(alias)}t"
    return [
        each
        for each in _open(records, alias)
        if each.at > since and each.owner != records.key and each.digest not in given_up
        if not each.owner.startswith(holder)
    ]


def _interrupted(records: VersionRecords, alias: str) -> Promotion | None:
    """Return the promotion that moved the alias to its present holder but never recorded that it was done."""
    holder = records.model.aliases.get(alias)
    moved = [each for each in _open(records, alias) if each.owner.startswith(f"v{holder}t")]
    return next(reversed(_read(records, moved)), None)


def _open(records: VersionRecords, alias: str) -> list[RecordEntry]:
    """Return the promotions that have begun since the last completed one and were not withdrawn."""
    done = _steps(records, "done", alias)
    withdrawn = {each.digest for each in _steps(records, "withdrawn", alias)}
    begun = (each for each in _steps(records, "begun", alias) if each.digest not in withdrawn)
    return [each for each in begun if all(each.at > one.at for one in done)]


def _steps(records: VersionRecords, step: PromotionStep, alias: str) -> list[RecordEntry]:
    label = promotion_label(step, alias)
    return [each for each in records.model.entries() if each.label == label]


def _read(records: VersionRecords, entries: list[RecordEntry]) -> list[Promotion]:
    return [promotion for _entry, promotion in records.session.read_records(entries, Promotion)]
