"""The job that follows a decision: the signed copy, the tags, and word of the outcome.

The job can safely be repeated, because the records say what has been done.
"""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

from reportgen.approval.approvers import deciding_signoff
from reportgen.approval.record_types import DecisionRecord
from reportgen.errors import ReportgenError
from reportgen.mail.sending import Sent
from reportgen.rendering import notices
from reportgen.report.signoff import SignOff
from reportgen.tracking.errors import StoreError
from reportgen.tracking.records.model_records import ModelRecords
from reportgen.tracking.records.run_files import RecordEntry, short_hash
from reportgen.tracking.records.signed_copies import trying_every_step, update_pdfs_and_tags
from reportgen.tracking.records.version_records import VersionRecords
from reportgen.tracking.records.write_tags import write_tags_of_copies
from reportgen.workflows.mail_approvers import ReportMailer
from reportgen.workflows.serve.service import Service
from reportgen.workflows.serve.telling import log_sent, post_if_allowed

# A new policy has every version followed up again, and must not bring their old outcomes into chat.
_OUTCOME_IS_NEWS_FOR = timedelta(days=7)


def follow_up_marker(entries: Iterable[RecordEntry], model: ModelRecords) -> str:
    """Return the text that marks the version's present decisions, promotions and policy as followed up.

    The text changes with each of these, and is empty while there is no decision or promotion.
    """
    digests = {
        each.digest for each in entries if each.kind == DecisionRecord.kind or each.label.startswith("begun")
    }
    return f"followed up {short_hash(repr((sorted(digests), model.policy_count)))}" if digests else ""


def follow_up(service: Service, model: str, version: str, log: list[str]) -> None:
    """Update the version's signed PDF and tags, and mail the outcome of answers that came through a link."""
    with service.records(model, version) as records:
        marker = follow_up_marker(records.entries(), records.model)
        with trying_every_step(records) as attempt:
            attempt(lambda: update_pdfs_and_tags(records, service.templates_folder))
            attempt(lambda: write_tags_of_copies(records))
            history = records.history()
            if record := history.of_record:
                report = history.replacement_of(record) or record
                mailer = ReportMailer(records, history, report, service.sender(history.rules.policy))
                attempt(lambda: log_sent(_tell_outcome(records, mailer), "the outcome", log))
                attempt(lambda: log_sent(_tell_overridden(records, mailer), "word of the override", log))
                if _has_fresh_outcome(records, mailer):
                    attempt(lambda: post_if_allowed(service, history, mailer, log))
        if marker:
            records.mark_done(marker)


def _own_decisions(records: VersionRecords) -> list[tuple[RecordEntry, DecisionRecord]]:
    """Return the decisions made on this version. Those that a copy inherits are mailed for its source."""
    return [(entry, each) for entry, each in records.read(DecisionRecord) if entry.owner == records.key]


def _outcome(records: VersionRecords, mailer: ReportMailer) -> tuple[SignOff | None, list[RecordEntry]]:
    """Return the decision that settled the report, and its record if it was made on this version."""
    last = deciding_signoff(mailer.decisions) if mailer.decisions.is_decided else None
    return last, [entry for entry, each in _own_decisions(records) if each.signoff == last]


def _has_fresh_outcome(records: VersionRecords, mailer: ReportMailer) -> bool:
    _last, recorded = _outcome(records, mailer)
    return bool(recorded) and datetime.now(UTC) - recorded[0].at <= _OUTCOME_IS_NEWS_FOR


def _tell_outcome(records: VersionRecords, mailer: ReportMailer) -> Sent:
    """Mail the readers once an answer through a link has settled the report."""
    last, recorded = _outcome(records, mailer)
    if last is None or last.known_by == "typed" or not recorded:
        return Sent()
    since = recorded[0].at
    untold = [
        each for each in mailer.readers_at(since) if not mailer.mails.has_had("copy", each, since=since)
    ]
    if not untold:
        return Sent()
    # This write tests the store. If it took no receipt afterwards, the mail would be sent again and again.
    records.mark_done(f"telling {recorded[0].digest}")
    try:
        mailer.mailing.check_pdf()
    except StoreError:
        raise
    except ReportgenError:
        notice = notices.outcome(mailer.language, records.version.name, records.number, last)
        return mailer.mails.notify(notice, mailer.email, untold, f"outcome {recorded[0].digest}")
    return mailer.copies(untold, again=True)


def _tell_overridden(records: VersionRecords, mailer: ReportMailer) -> Sent:
    """Mail each person whose rejection was overridden by a colleague."""
    sent = Sent()
    for entry, decision in _own_decisions(records):
        for rejection in (each for each in decision.overridden if each.address):
            named = (records.version.name, records.number)
            notice = notices.overridden(mailer.language, *named, rejection, decision.signoff)
            about = f"override {entry.digest}"
            sent += mailer.mails.notify(notice, mailer.email, [str(rejection.address)], about)
    return sent
