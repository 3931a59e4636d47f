"""From registering a version to promoting it: the demo's MLflow and SMTP servers, and Chromium as a phone."""

import re
import shlex
import shutil
import subprocess
import sys
from email import message_from_bytes, policy
from pathlib import Path

import pytest
from mlflow import MlflowClient
from pypdf import PdfReader

from tests.chromium import BELOW_THE_FOLD, FAULTS
from tests.command.running import reportgen
from tests.server.site import until

pytestmark = pytest.mark.xdist_group("rendering")
DEMO = Path(__file__).parents[2] / "examples/review/demo.py"


@pytest.fixture
def printed(empty_database, tmp_path):
    """Waits until the running demo has printed a text, and gives all that it has printed."""
    shutil.copy(empty_database, tmp_path)
    output = tmp_path / "demo.log"
    with output.open("wb") as file:
        demo = subprocess.Popen([sys.executable, DEMO, tmp_path], stdout=file, stderr=file)

    def wait(text):
        until(lambda: text in output.read_text() or demo.poll() is not None, output)
        assert demo.poll() is None, output.read_text()
        return output.read_text()

    yield wait
    demo.terminate()
    assert demo.wait() == 0


def mail(number):
    return message_from_bytes(Path(f"mail-{number}.eml").read_bytes(), policy=policy.default)


def test_two_approvals_from_a_phone_let_a_new_version_be_promoted(printed, browser):
    promote = shlex.split(re.search(r"another terminal: (.*)", printed("Sent the report"))[1])[1:]
    phone = {"viewport": {"width": 390, "height": 720}, "is_mobile": True}
    for number, (address, scripts) in enumerate(
        [("owner@example.com", False), ("risk@example.com", True)], 1
    ):
        assert (mail(number)["To"], reportgen(*promote).code) == (address, 5)
        page = browser.new_page(**phone, java_script_enabled=scripts)
        page.set_content(mail(number).get_body("html").get_content())
        page.get_by_text("Read the report and decide").click()
        assert not scripts or page.evaluate(BELOW_THE_FOLD) == []
        page.get_by_text("Approve or reject on this page").click()
        assert not scripts or page.evaluate(FAULTS) == []
        page.get_by_label("Approve", exact=True).check()
        page.get_by_label("Your name").fill(f"Approver {number}")
        page.get_by_role("button", name="Record my decision").click(timeout=120_000)
        assert "Your approval is recorded" in page.locator(".message").inner_text()
    with page.expect_download() as download:
        page.get_by_text("Download the signed PDF").click()
    first_page = PdfReader(download.value.path()).pages[0].extract_text()
    assert ("Approver 1" in first_page, "Approver 2" in first_page) == (True, True)
    printed("Sent the outcome")
    assert (mail(4)["To"], mail(4)["Subject"]) == (
        "payments-team@example.com",
        "Approved: Fraud detector, version 1",
    )
    assert reportgen(*promote).code == 0
    assert MlflowClient(promote[-1]).get_registered_model("fraud-detector").aliases == {"champion": "1"}
