"""What each question costs in requests to MLflow, however long the history."""

import pytest

import reportgen as api
from reportgen.server.background import Background
from tests.command.running import reportgen
from tests.server.site import serving
from tests.workflows.team import (
    OWNER,
    RISK,
    against_champion,
    approve,
    asking,
    set_policy,
    sign,
    under_policy,
)

pytestmark = pytest.mark.xdist_group("faults")


class Counted:
    def __init__(self):
        self.requests = []

    def __call__(self, request, onward):
        self.requests.append(f"{request.method} {request.path}")
        return onward(request)

    def cost(self, work, *arguments):
        self.requests.clear()
        outcome = work(*arguments)
        assert getattr(outcome, "code", None) == 0 or getattr(outcome, "status_code", None) == 200, outcome
        return len(self.requests)


@pytest.fixture
def counted(behind, monkeypatch):
    # The background jobs are turned off, because their requests would be counted too.
    monkeypatch.setattr(Background, "_catch_up", lambda _self: None)
    monkeypatch.setattr(Background, "answered", lambda *_arguments: None)
    rule = Counted()
    rule.registry = behind(rule)
    return rule


def test_promote_and_the_scheduled_check_do_not_grow_with_the_versions(counted):
    registry, costs = counted.registry, []
    set_policy(registry, **against_champion(registry))
    for more in (0, 0, 40):
        for _ in range(more):
            registry.register(None, "s3://bucket/model")
        under_policy(uri := registry.logged(), "html,pdf")
        approve(uri)
        commands = (("promote", uri), ("status", registry.name, "--check"), ("status", registry.name))
        costs.append([counted.cost(reportgen, *each) for each in commands])
    assert (costs[2][:2], max(costs[2]) < 100) == (costs[1][:2], True)


def test_signing_and_sending_cost_little_for_each_attachment(counted, mailbox):
    registry, costs = counted.registry, {}
    people = asking(approvers={"Risk": [RISK]}) | {"signers": ["Owner"]}
    set_policy(registry, **people)
    for attachments in (1, 6):
        uri = registry.logged()
        newest = [under_policy(uri, "html,pdf", report={"title": str(n)}) for n in range(attachments)][-1]
        sending = counted.cost(reportgen, "send", uri)
        costs[attachments] = (sending, counted.cost(sign, uri, "Owner", "approve", "--report", newest))
    assert max(costs[1]) < 60
    assert all(more - few <= 3 * 5 for few, more in zip(costs[1], costs[6], strict=True))


def test_pages_cost_little_once_they_are_warm(counted, registry_at, mailbox):
    registries = [counted.registry, registry_at(counted.registry.uri)]
    for registry in registries:
        set_policy(registry, **against_champion(registry))
        under_policy(first := registry.logged())
        approve(first)
        api.promote(first)
        set_policy(registry, **asking(), **against_champion(registry))
        uri = registry.logged()
        for number in range(3):
            under_policy(uri, "pdf", report={"title": str(number)})
        api.send(uri)
    link = mailbox.link(OWNER)
    for models in (registries[1:], registries):
        with serving(registry, models=tuple(each.name for each in models)) as site:
            site.get(link), site.get()
            assert counted.cost(site.get, link) < 15
            assert counted.cost(site.get) < 5 * len(models)
            # This counts the answer and the page that it redirects to.
            assert counted.cost(site.answer, link) < 20
