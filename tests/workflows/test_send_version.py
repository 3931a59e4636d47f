from pathlib import Path

import pytest

import reportgen as api
from tests.mail.test_send import serve  # noqa: F401
from tests.workflows import team

pytestmark = pytest.mark.xdist_group("mlflow")


def test_a_version_s_receipts_are_kept_on_its_run(folder_store, serve, monkeypatch):  # noqa: F811
    team.without_printing(monkeypatch)
    mailbox, uri = serve(), folder_store.logged()
    team.reported(uri, formats="pdf")
    both, before = ["owner@example.com", "risk@example.com"], set(Path().iterdir())

    def send(**options):
        return api.send(uri, to=both, sender="models@example.com", **options)

    mailbox.replies = {both[1]: "450 Try later"}
    with pytest.raises(api.ReportgenError, match="Try later"):
        send()
    mailbox.replies = {}
    assert [send(), send(), send(again=True)] == [both[1:], [], both]
    team.sign(uri, "Owner")
    assert send() == both
    assert b"report-signed.pdf" in mailbox.mails[-1].content
    assert set(Path().iterdir()) == before
