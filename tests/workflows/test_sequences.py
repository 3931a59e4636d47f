"""Simulate random sequences of attaching and signing, and check them against a simple model."""

from collections import Counter
from dataclasses import dataclass, field
from random import Random

import pytest

import reportgen as api
from reportgen.bundle.folder import open_bundle
from reportgen.tracking.records.version_records import open_version
from tests.command.running import reportgen
from tests.tracking.registry import holdout
from tests.workflows import team

pytestmark = pytest.mark.xdist_group("mlflow")

STEPS = {"run": 2, "attach": 3, "sync": 1, "sign_version": 8, "sign_copy": 3, "promote": 4}


@dataclass
class Version:
    uri: str
    roles: dict = field(default_factory=dict)
    """The roles of each attached report, in the order of attaching."""
    records: set = field(default_factory=set)
    """Tuples of step, report, role and decision. Each role has one signer, whose note holds the step."""
    copies: dict = field(default_factory=dict)
    """The records in each local folder."""

    @property
    def state(self):
        order = list(self.roles)
        signed = [report for report in order if any(each[1] == report for each in self.records)]
        if not signed:
            return "unsigned"
        approvals = [each for each in self.records if each[3] == "approve"]
        for step, report, role, decision in self.records:
            answers = [each[1] for each in approvals if each[0] > step and each[2] == role]
            if decision == "reject" and not set(answers) & set(order[order.index(report) :]):
                return "rejected"
        asked = {role for report in signed for role in self.roles[report]}
        return "approved" if asked <= {each[2] for each in approvals if each[1] == signed[-1]} else "pending"


class Week:
    def __init__(self, registry, seed):
        self.registry, self.random, self.seen, self.champion = registry, Random(seed), Counter(), None
        self.versions = [Version(registry.logged(holdout(skill, rows=200))) for skill in (2, 3)]

    def run(self, version, step):
        signers, gates = (
            self.random.choice([team.ROLES, ["Owner"]]),
            self.random.choice([team.GATES, team.FAILING, {}]),
        )
        version.copies[team.made(version.uri, signers=signers, gates=gates, title=f"Step {step}")] = set()

    def attach(self, version, _step):
        if version.copies:
            api.attach(folder := self.random.choice(list(version.copies)))
            report = open_bundle(folder).report
            version.roles.setdefault(report.id, report.settings.report.signers)
            version.records |= version.copies[folder]

    def sync(self, _version, _step):
        assert reportgen("sync", self.registry.name, "-c", team.settings_file(), "-o", "all").code == 0
        for number, version in enumerate(self.versions, start=1):
            of_record = self.registry.tags(number)["reportgen.id"]
            assert of_record in version.roles or not version.records
            version.roles.setdefault(of_record, team.ROLES)

    def sign_version(self, version, step):
        if version.roles:
            report = self.random.choice([*version.roles, *list(version.roles)[-1:] * 3])
            version.records |= self._sign(version.uri, report, version.roles[report], step)

    def sign_copy(self, version, step):
        if version.copies:
            report = open_bundle(folder := self.random.choice(list(version.copies))).report
            signed = self._sign(folder, report.id, report.settings.report.signers, step)
            version.copies[folder] |= signed
            if report.id in version.roles and any(each[3] == "reject" for each in signed):
                version.records |= version.copies[folder]

    def _sign(self, place, report, roles, step):
        role, decision = self.random.choice(roles), self.random.choice(["approve"] * 4 + ["reject"])
        outcome = team.sign(place, role, decision, "--report", report, "--note", step)
        assert outcome.code == 0 or "is replaced by" in outcome.said, outcome.said
        return set() if outcome.code else {(step, report, role, decision)}

    def promote(self, version, _step):
        is_approved = version.state == "approved"
        assert reportgen("promote", version.uri).code == (0 if is_approved else 5)
        self.champion = self.versions.index(version) + 1 if is_approved else self.champion
        self.seen[version.state] += 1

    def check(self, number, version):
        with open_version(version.uri, None) as attached:
            reports = attached.history().reports
        found = [
            (int(one.note), each.id, one.role, one.decision) for each in reports for one in each.signoffs
        ]
        assert sorted(found) == sorted(version.records)
        assert [each.id for each in reports] == list(version.roles)
        assert self.registry.tags(number).get("reportgen.signoff", "unsigned") == version.state
        assert team.holder(self.registry) == self.champion
        [seen] = api.status(version.uri)
        assert (seen.stage in ("ready", "live", "former")) == (version.state == "approved")


@pytest.mark.parametrize(("kind", "seed"), [("store", 0), ("folder_store", 1)])
def test_no_record_is_lost_and_only_the_approved_are_promoted(request, monkeypatch, kind, seed):
    team.without_printing(monkeypatch)
    week = Week(request.getfixturevalue(kind), seed)
    for step in range(50):
        [action], number = week.random.choices(list(STEPS), STEPS.values()), week.random.choice([1, 2])
        getattr(week, action)(version := week.versions[number - 1], step)
        week.check(number, version)
    for number, version in enumerate(week.versions, start=1):
        week.promote(version, None)
        week.check(number, version)
    assert week.seen["approved"] < week.seen.total()
    assert week.seen["approved"], "This seed promotes nothing, and so shows little."
