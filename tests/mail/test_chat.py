"""Notes in chat, posted by the real Apprise to a server on the loopback address."""

import json
import logging
import re
import sys
import threading
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

import reportgen as api
from reportgen.errors import DeliveryError
from reportgen.language import Language
from reportgen.rendering.chat_note import chat_note
from reportgen.report.signoff import Decisions
from reportgen.settings.load import load_settings
from reportgen.workflows.serve import follow_up, new_version
from reportgen.workflows.serve.service import Service
from tests.command.running import contents, reportgen
from tests.rendering.scenarios import BINARY, binary_table, report_of
from tests.workflows.team import GATES, OWNER, RISK, asking, by_link, made, settings, sign, without_printing

SECRET = "the-channels-secret"


class Chat(HTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Webhook)
        self.asked, self.notes, self.replies = [], [], {}

    def address(self, name):
        return f"json://bot:{SECRET}@127.0.0.1:{self.server_port}/{name}/{SECRET}"

    def titles(self, name):
        return [note["title"].partition(":")[0] for channel, note in self.notes if channel == name]


class Webhook(BaseHTTPRequestHandler):
    def do_POST(self):
        name, note = self.path.split("/")[1], json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.asked.append(name)
        if (status := self.server.replies.get(name, 200)) == 200:
            self.server.notes.append((name, note))
        self.send_response(status)
        self.send_header("Location", "/elsewhere/")
        self.end_headers()
        self.wfile.write(self.path.encode())

    def log_message(self, *_arguments):
        pass


@pytest.fixture
def chat(monkeypatch):
    with Chat() as server:
        (thread := threading.Thread(target=server.serve_forever, args=(0.01,))).start()
        monkeypatch.setenv("REPORTGEN_NOTIFY", f"{server.address('one')}, {server.address('two')}")
        yield server
        server.shutdown()
        thread.join()


def test_a_failure_loses_nothing_and_a_retry_repeats_nothing(folder, mailbox, chat, caplog):
    caplog.set_level(1)
    chat.replies["one"] = 500
    failed = reportgen("send", folder, "--notify")
    assert (failed.code, "chat channel 1 (JSON)" in failed.said) == (1, True)
    chat.replies.clear()
    retried = reportgen("send", folder, "--notify")
    assert (retried.code, api.send(folder, notify=True)) == (0, [])
    assert ([name for name, _note in chat.notes], len(mailbox.mails)) == (["two", "one"], 1)
    note = chat.notes[0][1]
    assert (note["message"].startswith("Criteria met."), note["attachments"]) == (True, [])
    assert SECRET not in failed.said + retried.said + caplog.text + str(contents(folder))
    logging.getLogger("apprise").warning("Others may log again.")
    assert "Others may log again." in caplog.text
    api.send(folder, notify=True, again=True)
    assert len(chat.notes) == 4


def test_with_nobody_to_mail_it_posts_the_answer_the_risk_and_then_the_outcome(chat):
    table = binary_table(2000)
    table["p"] = table.p.mask(table.region == "East", table.p / 10)
    table["region"] = table.region.replace("East", "@here <!here>")
    named = {"name": "@channel <at id=all></at> [x](https://evil.example)"}
    gates = GATES | {
        "everywhere": {"metric": "recall", "slice": "region", "at_least": 0.2, "blocking": False}
    }
    report = api.evaluate(table, settings(["Owner"], gates, data=BINARY, model=named), slices=["region"])
    folder = api.render(report, formats="json")
    assert api.send(folder, notify=True) == ["chat channel 1 (JSON)", "chat channel 2 (JSON)"]
    said = "\n".join(chat.notes[0][1][key] for key in ("title", "message"))
    assert all(each in said for each in ("Criteria met.", "!here", "Yet to sign: Owner", report.id))
    assert not any(each in said for each in ("@channel", "@here", "<", "](", "://"))
    sign(folder, "Owner", "reject")
    api.send(folder, notify=True)
    assert chat.titles("one") == ["Criteria met", "Rejected"]


@pytest.mark.parametrize(
    ("address", "why"),
    [
        ("", "not set"),
        (f"nonsense://{SECRET}", "address 1 is not"),
        ("{one} apprise.yml", "address 2 is not"),
        ("http://127.0.0.1:{port}/apprise.yml", "address 1 is not"),
        ("{one}?template=http://127.0.0.1:{port}/card", "names a template"),
    ],
)
def test_a_bad_address_is_refused_before_any_mail(folder, mailbox, chat, monkeypatch, caplog, address, why):
    caplog.set_level(1)
    Path("apprise.yml").write_text(f"urls: [{chat.address('two')}]")
    monkeypatch.setenv("REPORTGEN_NOTIFY", address.format(one=chat.address("one"), port=chat.server_port))
    outcome = reportgen("send", folder, "--notify")
    assert (outcome.code, why in outcome.said, mailbox.mails, chat.asked) == (2, True, [], [])
    assert SECRET not in outcome.said + caplog.text


def test_nothing_is_posted_unasked_or_where_a_redirect_points(folder, mailbox, chat):
    assert reportgen("send", folder).code == reportgen("send", folder, "--notify", "--dry-run").code == 0
    assert chat.asked == []
    chat.replies["one"] = 307
    assert (reportgen("send", folder, "--notify").code, chat.asked) == (1, ["one", "two"])


def test_without_apprise_it_names_the_extra(folder, chat, monkeypatch):
    monkeypatch.setitem(sys.modules, "apprise", None)
    assert "[notify]" in reportgen("send", folder, "--notify").said


@pytest.mark.xdist_group("mlflow")
def test_an_attached_report_is_linked_in_mlflow_without_the_login(server, chat):
    folder = made(uri := server.logged())
    chat.replies["two"] = 500
    assert reportgen("send", folder, "--notify").code == 1
    chat.replies.clear()
    api.attach(folder)
    api.send(folder, notify=True, tracking_uri=server.uri.replace("://", f"://bot:{SECRET}@"))
    assert [name for name, _note in chat.notes] == ["one", "two"]
    link = chat.notes[1][1]["message"].splitlines()[-1]
    assert re.fullmatch(rf"{server.uri}/#/experiments/\d+/runs/\w+/artifacts/reportgen/\w+/report.json", link)
    assert api.send(uri, notify=True) == []


def test_a_note_gives_the_main_risk_of_page_1_when_the_checks_found_none():
    note = chat_note(report_of("plain"), Language(), Decisions(), None)
    assert note.subject.startswith("Model evaluation")
    assert "Main risk: It misses 58% of the positive cases" in note.text


def service_for(store, *, notify):
    chosen = settings(**asking())
    chosen["report"]["notify"] = notify
    return Service(load_settings(chosen, {}), (store.name,))


@pytest.mark.xdist_group("mlflow")
def test_serve_posts_the_request_and_the_outcome_once_each(store, mailbox, chat, monkeypatch):
    without_printing(monkeypatch)
    uri, service, log = store.logged(), service_for(store, notify=True), []
    chat.replies["two"] = 503
    with pytest.raises(DeliveryError, match="chat channel 2"):
        new_version.report_on(service, store.name, "1", log)
    chat.replies.clear()
    new_version.report_on(service, store.name, "1", log)
    assert (len(mailbox.mails), api.send(uri, notify=True)) == (4, [])
    by_link(uri, "Owner", OWNER)
    follow_up.follow_up(service, store.name, "1", log)
    by_link(uri, "Risk", RISK)
    follow_up.follow_up(service_for(store, notify=False), store.name, "1", log)
    with monkeypatch.context() as later:
        later.setattr(follow_up, "_OUTCOME_IS_NEWS_FOR", timedelta(0))
        follow_up.follow_up(service, store.name, "1", log)
    assert chat.titles("one") == ["Criteria met"]
    for _ in range(2):
        follow_up.follow_up(service, store.name, "1", log)
    assert chat.titles("one") == chat.titles("two") == ["Criteria met", "Approved"]
    assert not any(each in str(chat.notes) for each in ("/review/", "link=", "example.com"))
    assert SECRET not in str(log) + str(store.records("mailed", 1))
