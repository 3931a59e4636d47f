"""Move an alias to a version, if its attached files show that it is approved."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from getpass import getuser
from pathlib import Path

from reportgen.approval.history import History
from reportgen.approval.policy import shortfalls
from reportgen.approval.promotion import Promotion, compared_with, newer_failures, objections
from reportgen.approval.trust import seal_faults, sealed_decisions
from reportgen.errors import NotApprovedError, ReportgenError, quoted
from reportgen.report.signoff import conditions
from reportgen.settings.model import Settings
from reportgen.tracking.attach.aliases import carry_out, held_before
from reportgen.tracking.attach.attached import Attached, attached_to
from reportgen.tracking.registry import alias_holder, stored_alias

_ALIAS = re.compile(r"(?!latest$|v\d+$)[\w-]{1,255}", re.IGNORECASE)
_LOGINS = ("GITHUB_ACTOR", "GITLAB_USER_LOGIN", "MLFLOW_TRACKING_USERNAME")


@dataclass(frozen=True)
class Promoted:
    promotion: Promotion
    conditions: tuple[str, ...]
    remarks: tuple[str, ...]

    @property
    def held_already(self) -> bool:
        return self.promotion.replaced == self.promotion.version


def promote(
    uri: str,
    alias: str = "champion",
    policy: Settings | None = None,
    trust: Path | None = None,
    *,
    dry_run: bool = False,
    tracking_uri: str | None = None,
) -> Promoted:
    """Raises NotApprovedError, with every reason."""
    if not _ALIAS.fullmatch(alias):
        raise ReportgenError(
            f"--alias: found {quoted(alias)}. Give letters, digits and dashes; MLflow reserves latest and v7."
        )
    with attached_to(uri, tracking_uri) as attached:
        name, number = attached.version.name, str(attached.version.version)
        alias, history = stored_alias(attached.client, alias), attached.history()
        holder, record = alias_holder(attached.client, name, alias), history.of_record
        reasons = list(_reasons(attached, history, alias, holder, policy, trust))
        if reasons or record is None:
            raise NotApprovedError("\n  ".join([f"{history.uri} may not take the alias {alias}:", *reasons]))
        promotion = Promotion(
            model=name,
            version=number,
            alias=alias,
            replaced=holder,
            report=record.report.id,
            by=_user(),
            at=datetime.now(UTC),
        )
        terms = conditions(history.decisions(record).signoffs)
        promoted = Promoted(promotion, tuple(terms), tuple(newer_failures(history)))
        if not (dry_run or promoted.held_already):
            carry_out(attached, promotion, record.current.place)
    return promoted


def _reasons(
    attached: Attached,
    history: History,
    alias: str,
    holder: str | None,
    policy: Settings | None,
    trust: Path | None,
) -> Iterator[str]:
    record = history.of_record
    decisions = sealed_decisions(history, record, trust) if trust and record else history.decisions(record)
    yield from objections(history, decisions)
    if record is None:
        return
    if trust:
        yield from seal_faults(record.current.bundle, trust)
    compared = compared_with(record.report, attached.version.name)
    is_new = holder != str(attached.version.version) and not held_before(attached, alias)
    if is_new and compared not in (None, holder):
        now = f"version {holder} holds the alias now" if holder else "no version holds the alias now"
        yield f"Its report compared it with version {compared}, but {now}. Have a new report signed."
    if policy:
        needs_champion = is_new and holder is not None
        yield from shortfalls(record.report, decisions.required, policy, needs_champion=needs_champion)


def _user() -> str:
    """As the environment tells it: a record, and no proof."""
    with suppress(KeyError, OSError):  # A container's user may have no name.
        return next(filter(None, map(os.environ.get, _LOGINS)), None) or getuser()
    return "unknown"
