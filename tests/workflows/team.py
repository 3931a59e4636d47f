"""One-line shortcuts for what a team does with a version. Reports get HTML or PDF only on request."""

import json
from concurrent.futures import Future
from itertools import count
from pathlib import Path

import reportgen as api
from reportgen.approval.signer_answer import Answer
from reportgen.bundle.folder import open_bundle
from reportgen.rendering.pdf_printer import Printer
from reportgen.rendering.renderer import Renderer
from reportgen.workflows import signoff
from tests.command.running import reportgen

GATES = {"ranks": {"metric": "roc_auc", "at_least": 0.7}}
FAILING = {"ranks": {"metric": "roc_auc", "at_least": 0.999}}
ROLES = ("Owner", "Risk")
OWNER, RISK, DEPUTY, TEAM = (f"{name}@example.com" for name in ("owner", "risk", "deputy", "team"))


def asking(url="http://127.0.0.1:8000", **more):
    """Return the options for a report that is answered through personal links."""
    approval = {"url": url, "approvers": {"Owner": [OWNER], "Risk": [RISK, DEPUTY]}} | more
    return {"signers": (), "approval": approval, "email": {"from": "models@example.com", "to": [TEAM]}}


def settings(signers=ROLES, gates=GATES, title=None, **more):
    return {"gates": gates, "report": {"signers": list(signers), "title": title, "one_page": True}} | more


def settings_file(name="settings.yaml", **options):
    Path(name).write_text(json.dumps(settings(**options)))
    return name


def set_policy(registry, **options):
    return api.policy(registry.name, settings(**options), reason="As agreed")


def against_champion(registry, alias="champion"):
    """Return the options for settings with a gate against the champion."""
    better = {"better": {"metric": "roc_auc", "max_worsening": 0.2}}
    return {"gates": GATES | better, "champion": {"source": f"models:/{registry.name}@{alias}"}}


def under_policy(uri, formats="json", **overrides):
    """Make and attach a report from the model's policy, and return its id."""
    report = api.evaluate(uri, **overrides)
    api.attach(api.render(report, _free_folder(), formats=formats))
    return report.id


def by_link(uri, role, address, decision="approve", report_id=None, **more):
    """Record an answer as the server does when it comes through a personal link."""
    answer = Answer(f"The {role}", role, decision, known_by="link", address=address, **more)
    return signoff.sign(uri, answer, report_id)


def refusal(registry, uri, *flags):
    before = holder(registry)
    outcome = reportgen("promote", uri, *flags)
    assert (outcome.code, holder(registry)) == (5, before), outcome.said
    return outcome.said


def _free_folder():
    return next(each for n in count() if not (each := Path(f"report-{n}")).exists())


def made(uri, formats="json", **options):
    """Make a report and return its folder."""
    return api.render(api.evaluate(uri, settings(**options)), _free_folder(), formats=formats)


def reported(uri, **options):
    """Make and attach a report, and return its id."""
    api.attach(folder := made(uri, **options))
    return open_bundle(folder).report.id


def sign(place, role, decision="approve", *more, by=None):
    return reportgen(
        "signoff", place, "--by", by or f"The {role}", "--role", role, "--decision", decision, *more
    )


def approve(place, *more):
    for role in ROLES:
        outcome = sign(place, role, "approve", *more)
        assert outcome.code == 0, outcome.said


def approved(uri, **options):
    approve(uri, "--report", reported(uri, **options))
    return uri


def status(uri):
    return json.loads(reportgen("status", uri, "--json").stdout)[0]


def holder(registry, alias="champion"):
    number = registry.client.get_registered_model(registry.name).aliases.get(alias)
    return number and int(number)


def without_printing(monkeypatch):
    """Replace rendering with stubs, in tests where it would take nearly all the time."""
    monkeypatch.setattr(Renderer, "html", lambda _self: "<html></html>")
    printed = Future()
    printed.set_result(b"%PDF")
    monkeypatch.setattr(Renderer, "print_with", lambda _self, *_files: printed)
    monkeypatch.setattr(Printer, "_started", lambda _self: None)
