"""Moving an alias, one promotion at a time, with a record that no interruption can lose.

MLflow cannot move an alias on a condition. So a promotion records that it has begun, waits for any other
that has, and looks again just before and just after the move.
"""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from time import monotonic, sleep

from reportgen.approval.promotion import standing_rejections
from reportgen.approval.records import Promotion
from reportgen.errors import DeliveryError, NotApprovedError, ReportgenError
from reportgen.tracking.attach import topics
from reportgen.tracking.attach.attached import Attached
from reportgen.tracking.attach.journal import Entry, read_records
from reportgen.tracking.errors import AbsentError, StoreError, faults_explained
from reportgen.tracking.registry import move_alias

LONGEST_TURN = 30
"""In seconds. A promotion that has not moved the alias by then is taken to have been interrupted."""
_MOST_ATTEMPTS = 10


def carry_out(attached: Attached, alias: str, checked: Callable[[], Promotion]) -> Promotion:
    """`checked` judges the version as the store now has it, and raises if it may not take the alias."""
    given_up: set[str] = set()
    for _ in range(_MOST_ATTEMPTS):
        _wait_for_others(attached, alias, given_up)
        if finished := _finish_interrupted(attached, alias):
            return finished
        if (promotion := checked()).replaced == promotion.version:
            return promotion
        begun = attached.record(promotion, topics.of_promotion("begun", alias))
        if _move(attached, promotion, begun, given_up, checked):
            return promotion
    raise DeliveryError(f"Other promotions keep moving the alias {alias}. Nothing was changed; try again.")


def complete_records(attached: Attached) -> None:
    """Of this version's promotions that were interrupted after the move, unless it is rejected by now."""
    for alias, number in attached.model.aliases.items():
        promotion = _interrupted(attached, alias) if number == attached.number else None
        if promotion and not _rejections(attached, alias):
            _complete(attached, promotion)


def _move(
    attached: Attached,
    promotion: Promotion,
    begun: Entry,
    given_up: set[str],
    checked: Callable[[], Promotion],
) -> bool:
    """False if another promotion came between, so that this one must be judged anew."""
    alias, done_before = promotion.alias, _steps(attached, "done", promotion.alias)
    with _withdrawn_on_failure(attached, promotion):
        attached.session.refresh()
        is_first = all(begun.at < each.at for each in _under_way(attached, alias, given_up))
        if is_first:
            _wait_for_others(attached, alias, given_up)
        if (
            not is_first
            or (now := checked()).replaced != promotion.replaced
            or now.report != promotion.report
        ):
            _withdraw(attached, promotion)
            return False
        move_alias(attached.client, promotion.model, alias, promotion.version)
    with _after_the_move(attached, alias):
        attached.session.refresh()
        between = [each for each in _steps(attached, "done", alias) if each not in done_before]
        others = _read(attached, [each for each in between if each.digest != begun.digest])
        if others and attached.model.aliases.get(alias) == attached.number:
            _undo(attached, promotion, others[-1].version)
            return False
        _conclude(attached, promotion)
    return True


def _finish_interrupted(attached: Attached, alias: str) -> Promotion | None:
    """Complete the record of the promotion that last moved the alias. Return it if it is this version's."""
    if (promotion := _interrupted(attached, alias)) is None:
        return None
    if promotion.version != attached.number:
        _complete(attached.beside(promotion.version), promotion)
        return None
    with _after_the_move(attached, alias):
        _conclude(attached, promotion)
    return promotion


def _conclude(attached: Attached, promotion: Promotion) -> None:
    if rejections := _rejections(attached, promotion.alias):
        _undo(attached, promotion, promotion.replaced)
        heading = f"{attached.uri} may not take the alias {promotion.alias}, so the move was undone:"
        raise NotApprovedError("\n  ".join([heading, *rejections]))
    _complete(attached, promotion)


def _rejections(attached: Attached, alias: str) -> list[str]:
    history = attached.history(alias)
    return list(standing_rejections(history.decisions(history.in_force)))


def _complete(attached: Attached, promotion: Promotion) -> None:
    # The replaced version may have been deleted since an interruption.
    with suppress(AbsentError):
        if promotion.replaced:
            attached.beside(promotion.replaced).record(
                promotion, topics.of_promotion("displaced", promotion.alias)
            )
    attached.record(promotion, topics.of_promotion("done", promotion.alias))


def _undo(attached: Attached, promotion: Promotion, holder: str | None) -> None:
    if attached.model.aliases.get(promotion.alias) == attached.number:
        move_alias(attached.client, promotion.model, promotion.alias, holder)
    _withdraw(attached, promotion)


def _withdraw(attached: Attached, promotion: Promotion) -> None:
    attached.record(promotion, topics.of_promotion("withdrawn", promotion.alias))
    attached.session.refresh()


@contextmanager
def _withdrawn_on_failure(attached: Attached, promotion: Promotion) -> Iterator[None]:
    """So that no other promotion waits for this one. A request that failed may still have moved the alias."""
    address = attached.client.tracking_uri
    try:
        with faults_explained(address):
            yield
    except ReportgenError:
        with suppress(StoreError), faults_explained(address):
            attached.session.refresh()
            if attached.model.aliases.get(promotion.alias) != attached.number:
                _withdraw(attached, promotion)
        raise


@contextmanager
def _after_the_move(attached: Attached, alias: str) -> Iterator[None]:
    try:
        with faults_explained(attached.client.tracking_uri):
            yield
    except StoreError as error:
        raise DeliveryError(
            f"{error}\nThe alias {alias} has moved, but the promotion is not finished. Run the command again."
        ) from None


def _wait_for_others(attached: Attached, alias: str, given_up: set[str]) -> None:
    deadline = monotonic() + LONGEST_TURN
    while others := _under_way(attached, alias, given_up):
        if monotonic() > deadline:
            given_up.update(each.digest for each in others)
            return
        sleep(0.25)
        attached.session.refresh()


def _under_way(attached: Attached, alias: str, given_up: Collection[str]) -> list[Entry]:
    """Other versions' promotions that have begun lately, and have not yet moved the alias."""
    since = datetime.now(UTC) - timedelta(seconds=LONGEST_TURN)
    holder = f"v{attached.model.aliases.get(alias)}t"
    return [
        each
        for each in _open(attached, alias)
        if each.at > since and each.subject != attached.key and each.digest not in given_up
        if not each.subject.startswith(holder)
    ]


def _interrupted(attached: Attached, alias: str) -> Promotion | None:
    holder = attached.model.aliases.get(alias)
    moved = [each for each in _open(attached, alias) if each.subject.startswith(f"v{holder}t")]
    return next(reversed(_read(attached, moved)), None)


def _open(attached: Attached, alias: str) -> list[Entry]:
    """The promotions that have begun since the last one was done, and were not withdrawn."""
    done, withdrawn = (
        _steps(attached, "done", alias),
        {each.digest for each in _steps(attached, "withdrawn", alias)},
    )
    begun = (each for each in _steps(attached, "begun", alias) if each.digest not in withdrawn)
    return [each for each in begun if all(each.at > one.at for one in done)]


def _steps(attached: Attached, step: topics.Step, alias: str) -> list[Entry]:
    topic = topics.of_promotion(step, alias)
    return [each for each in attached.model.entries() if each.topic == topic]


def _read(attached: Attached, entries: list[Entry]) -> list[Promotion]:
    return [promotion for _entry, promotion in read_records(entries, Promotion, attached.session.cache, [])]
