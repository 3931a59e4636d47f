"""Each write of an answer and of a promotion fails in turn. After one restart, everything agrees."""

import json
import re
from email import message_from_bytes, policy
from itertools import count

import pytest
from mlflow import MlflowClient, MlflowException
from mlflow.store.artifact.local_artifact_repo import LocalArtifactRepository

import reportgen as api
from reportgen.rendering.renderer import Renderer
from reportgen.server import background
from tests.command.running import reportgen
from tests.server.site import asked, records, serving, until
from tests.workflows.team import RISK, TEAM, approved, asking, by_link, holder, status

pytestmark = pytest.mark.xdist_group("faults")


WRITES = {
    LocalArtifactRepository: ["log_artifact"],
    MlflowClient: [
        "log_batch",
        "set_model_version_tag",
        "update_model_version",
        "set_registered_model_alias",
    ],
}


class Outage:
    """From the chosen write on, every write fails, which leaves the store as a kill at that point would."""

    def __init__(self):
        self.end()

    def begin(self, at, *, arrives):
        """Choose the write that fails. With `arrives`, the store takes it and only the reply is lost."""
        self._left, self._arrives = at, arrives

    def end(self):
        self._left, self.has_struck = None, False

    def guarding(self, write):
        def guarded(*arguments, **options):
            if self._left is not None and not self.has_struck:
                self._left -= 1
                self.has_struck = self._left < 0
                if self.has_struck and self._arrives:
                    write(*arguments, **options)
            if self.has_struck:
                raise MlflowException("Down")
            return write(*arguments, **options)

        return guarded


@pytest.fixture
def outage(monkeypatch):
    monkeypatch.setattr(Renderer, "pdf", lambda self, *_files: f"%PDF {self._decisions.state}".encode())
    outage = Outage()
    for owner, names in WRITES.items():
        for name in names:
            monkeypatch.setattr(owner, name, outage.guarding(getattr(owner, name)))
    return outage


@pytest.fixture
def idle(monkeypatch):
    """Waits until a server has nothing left to do but to retry."""
    workers, start = [], background.Background.start

    def started(self):
        workers.append(self._worker)
        start(self)

    def wait():
        marks = []
        # Jobs run in the order in which they are due, so the second mark follows what catching up has added.
        for turn in range(2):
            workers[-1].add(f"Mark {turn}", marks.append)
            until(lambda turn=turn: len(marks) > turn)

    monkeypatch.setattr(background.Background, "start", started)
    return wait


def linked_pdf(registry):
    run_id, path = re.search(r"/runs/(\w+)/artifacts/([^)]+)\)", registry.version().description).groups()
    folder, _slash, name = path.rpartition("/")
    return registry.files(run_id, folder)[name]


def test_an_answer(outage, folder_store, registry_at, mailbox, idle):
    kept = []
    for write in count():
        registry, mailbox.mails = registry_at(folder_store.uri), []
        uri = asked(registry, **asking(approvers={"Risk": [RISK]}))
        by_link(uri, "Risk", RISK)
        with serving(registry) as site:
            idle()
            before = len(mailbox.to(TEAM))
            outage.begin(write, arrives=write % 2 == 1)
            page = site.answer(mailbox.link(RISK), "reject", note="Too weak")
            idle()
        has_struck = outage.has_struck
        outage.end()
        state = "rejected" if len(records(registry)) == 2 else "approved"
        assert state == "rejected" or "may not have been saved" in page.text
        # Before any server has mended a thing, no stale copy is given out, and no promotion is made.
        draft = api.send(uri, to=TEAM, dry_run=True).read_bytes()
        assert (
            next(message_from_bytes(draft, policy=policy.default).iter_attachments()).get_content()
            == f"%PDF {state}".encode()
        )
        assert reportgen("promote", uri, "--dry-run").code == (5 if state == "rejected" else 0)
        with serving(registry) as site:
            idle()
        run_tags = registry.client.get_run(registry.version().run_id).data.tags
        assert {
            status(uri)["signoff"],
            registry.tags()["reportgen.signoff"],
            run_tags["reportgen.signoff"],
        } == {state}
        assert (linked_pdf(registry), reportgen("verify", uri).code) == (f"%PDF {state}".encode(), 0)
        told = [next(mail.iter_attachments()).get_content() for mail in mailbox.to(TEAM)[before:]]
        assert set(told) == ({b"%PDF rejected"} if state == "rejected" else set())
        kept.append((state, len(told)))
        if not has_struck:
            break
    # Only the loss of a mail's own receipt can repeat it.
    assert (kept[0], [times for _state, times in kept[1:]].count(1) >= len(kept) - 2) == (
        ("approved", 0),
        True,
    )
    assert len(kept) > 15


@pytest.mark.parametrize("arrives", [False, True])
def test_a_promotion(outage, folder_store, arrives):
    registry = folder_store
    api.promote(approved(registry.logged()))
    for write in count():
        uri, number = approved(registry.logged()), write + 2
        outage.begin(write, arrives=arrives)
        first = reportgen("promote", uri)
        has_struck = outage.has_struck
        outage.end()
        assert first.code == 0 or "Down" in first.said
        assert reportgen("promote", uri).code == 0
        (record,) = registry.records("promoted_done", number)
        tag = json.loads(registry.tags(number)["reportgen.promotion"])
        assert (holder(registry), record["replaced"], tag.items() <= record.items()) == (
            number,
            str(number - 1),
            True,
        )
        assert registry.records("promoted_displaced", number - 1) == [record]
        if not has_struck:
            break
    assert write >= 5
