"""The seal from signing to promotion, on real pages."""

import shutil
from datetime import date, timedelta
from email import message_from_bytes, policy
from io import BytesIO
from pathlib import Path

import pytest
from pypdf import PdfReader

import reportgen as api
from tests.approval.seal_keys import seal_key
from tests.approval.test_sign import relist
from tests.command.running import reportgen
from tests.workflows.team import approved, holder, reported, sign

pytestmark = pytest.mark.xdist_group("mlflow")


def test_a_seal_covers_the_figures_and_the_signoffs(folder_store, tmp_path, monkeypatch):
    ours, theirs = seal_key(tmp_path), seal_key(tmp_path, "Someone else")
    uri, trust, day = folder_store.logged(), ["--trust", ours.certificate], date.today() + timedelta(days=400)
    reported(uri, formats="pdf", signers=["Risk"])
    with monkeypatch.context() as keyed:
        for name, value in ours.environment.items():
            keyed.setenv(name, value)
        assert sign(uri, "Risk", "approve", "--condition", "Norway only", "--review-by", day).code == 0

    assert reportgen("send", uri, "--dry-run").code == 0
    mail = message_from_bytes(Path("report-draft.eml").read_bytes(), policy=policy.default)
    pdf = next(mail.iter_attachments()).get_content()
    for text in (PdfReader(BytesIO(pdf)).pages[0].extract_text(), mail.get_body("plain").get_content()):
        assert ("Norway only" in text, str(day.year) in text) == (True, True)
    Path("received.pdf").write_bytes(pdf)
    folder = api.render(uri, "copy", formats="pdf")
    for place in ("received.pdf", folder, uri):
        said = reportgen("verify", place, *trust).said
        assert ("Sealed by CN=Model risk" in said, "Sign-off: approved" in said) == (True, True)
        assert reportgen("verify", place, "--trust", theirs.certificate).code == 1
    assert "--trust" in reportgen("verify", "received.pdf").said
    Path("received.pdf").write_bytes(pdf + b"\n% added")
    assert reportgen("verify", "received.pdf", *trust).code == 1

    # Whoever can write to the folder can rebuild every hash, but not the seal.
    forged = shutil.copytree(folder, tmp_path / "forged")
    (forged / "signoffs.json").write_text("[]")
    relist(forged)
    assert reportgen("verify", forged).code == 0
    assert "not the one that was sealed" in reportgen("verify", forged, *trust).said

    assert reportgen("promote", uri, "--trust", theirs.certificate).code == 5
    assert (reportgen("promote", uri, *trust).code, holder(folder_store)) == (0, 1)
    # Without the key, the same name takes back the condition and the date.
    assert "This one is not" in sign(uri, "Risk").said
    assert "has no seal" in reportgen("promote", uri, "--alias", "other", *trust).said
    unsealed = reportgen("promote", approved(folder_store.logged()), *trust)
    assert (unsealed.code, "no seal" in unsealed.said, holder(folder_store)) == (5, True, 1)
