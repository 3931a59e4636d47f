"""What the server does after a decision. Each step can be repeated: the records say what is done."""

from collections.abc import Iterable

from reportgen.approval.approvers import deciding
from reportgen.approval.records import Decided
from reportgen.errors import ReportgenError
from reportgen.mail.sending import Sent
from reportgen.rendering import notices
from reportgen.tracking.attach import topics
from reportgen.tracking.attach.attached import Attached
from reportgen.tracking.attach.copies import show_copies
from reportgen.tracking.attach.editions import each_step, mend
from reportgen.tracking.attach.journal import Entry
from reportgen.tracking.attach.model_records import ModelRecords
from reportgen.tracking.errors import StoreError
from reportgen.workflows.outbox import Outbox
from reportgen.workflows.review.service import Service


def news_in(entries: Iterable[Entry], model: ModelRecords) -> str:
    """Empty until there is a decision or a promotion. It changes with each, and with the policy."""
    digests = {each.digest for each in entries if each.kind == Decided.kind or each.topic.startswith("begun")}
    return f"followed up {topics.short(repr((sorted(digests), model.policy_count)))}" if digests else ""


def follow_up(service: Service, model: str, version: str, log: list[str]) -> None:
    """Mend the version's views, and mail whoever should know of an answer that was given here."""
    with service.attached(model, version) as attached:
        news = news_in(attached.entries(), attached.model)
        with each_step(attached) as attempt:
            attempt(lambda: mend(attached, service.templates_folder))
            attempt(lambda: show_copies(attached))
            history = attached.history()
            if record := history.of_record:
                report = history.replacement_of(record) or record
                outbox = Outbox(attached, history, report, service.sender(history.terms.policy))
                attempt(lambda: _logged(_tell_outcome(attached, outbox), "the outcome", log))
                attempt(lambda: _logged(_tell_overridden(attached, outbox), "word of the override", log))
        if news:
            attached.note(news)


def _own_decisions(attached: Attached) -> list[tuple[Entry, Decided]]:
    """Those that a copy has from its source are told there."""
    return [(entry, each) for entry, each in attached.read(Decided) if entry.subject == attached.key]


def _tell_outcome(attached: Attached, outbox: Outbox) -> Sent:
    last = deciding(outbox.decisions) if outbox.decisions.is_decided else None
    recorded = [entry for entry, each in _own_decisions(attached) if each.signoff == last]
    if last is None or last.known_by == "typed" or not recorded:
        return Sent()
    since = recorded[0].at
    untold = [
        each for each in outbox.readers_at(since) if not outbox.mails.has_had("copy", each, since=since)
    ]
    if not untold:
        return Sent()
    # If MLflow takes no record just now, it would take no receipt either, and the mail would be repeated.
    attached.note(f"telling {recorded[0].digest}")
    try:
        outbox.mailing.check_pdf()
    except StoreError:
        raise
    except ReportgenError:
        notice = notices.outcome(outbox.language, attached.version.name, attached.number, last)
        return outbox.mails.notify(notice, outbox.email, untold, f"outcome {recorded[0].digest}")
    return outbox.copies(untold, again=True)


def _tell_overridden(attached: Attached, outbox: Outbox) -> Sent:
    sent = Sent()
    for entry, decided in _own_decisions(attached):
        for rejection in (each for each in decided.overridden if each.address):
            named = (attached.version.name, attached.number)
            notice = notices.overridden(outbox.language, *named, rejection, decided.signoff)
            sent += outbox.mails.notify(
                notice, outbox.email, [str(rejection.address)], f"override {entry.digest}"
            )
    return sent


def _logged(sent: Sent, what: str, log: list[str]) -> None:
    log += [f"Sent {what} to {', '.join(sent.served)}."] if sent.served else []
    sent.check_none_refused()
