"""Simulate a hasty team's random actions, and check each promotion against a simple model of the rules."""

from collections import Counter
from dataclasses import dataclass, field, replace
from itertools import count
from random import Random

import pytest

import reportgen as api
from reportgen.approval.signer_answer import Answer
from reportgen.workflows import signoff
from tests.command.running import reportgen
from tests.tracking.registry import holdout
from tests.workflows import team

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

STEPS = {
    "register": 2,
    "report": 6,
    "send": 3,
    "approve": 14,
    "reject": 1,
    "set_policy": 1,
    "recheck": 2,
    "promote": 6,
    "be_overtaken": 2,
}
ROLES = ("Owner", "Risk", "Legal")


@dataclass(eq=False)
class Terms:
    """What a settings file says. Each role maps to whether it needs a personal link."""

    roles: dict
    beta: int = 1
    has_gates: bool = True
    names_champion: bool = False


@dataclass(eq=False)
class Report:
    id: str
    terms: Terms
    compared_with: object
    approvals: dict = field(default_factory=dict)
    """For each role that approved, whether the approval came through a link."""
    is_signed: bool = False
    is_asked: bool = False
    is_linked: bool = False


@dataclass(eq=False)
class Version:
    uri: str
    reports: list = field(default_factory=list)
    asked: dict = field(default_factory=dict)
    rejected: dict = field(default_factory=dict)
    """For each role whose rejection stands, the position of the newest report that it rejected."""
    failed_in: int = 0
    passed_in: int = 0
    promoted: tuple | None = None
    """The report on which the version first went live, and the roles which that report needed."""


def both(*every):
    return {role: any(each.get(role) for each in every) for roles in every for role in roles}


class Rules:
    policy = champion = None

    def needed(self, version, report):
        if version.promoted:
            return version.promoted[1]
        inherited = {}
        if self.policy is None and self.champion:
            theirs, needed = self.champion.promoted
            inherited = {role: needed.get(role, False) for role in theirs.approvals}
        own = {} if report.is_asked else report.terms.roles
        return both(self.policy.roles if self.policy else {}, inherited, version.asked, own)

    def meets_policy(self, version, report):
        policy, terms = self.policy, report.terms
        if policy is None:
            return True
        lacks_comparison = not terms.names_champion and self.champion not in (None, version)
        return (
            terms.beta == policy.beta and terms.has_gates and not (policy.names_champion and lacks_comparison)
        )

    def may_approve(self, version, report):
        newer = version.reports[version.reports.index(report) + 1 :]
        return self.meets_policy(version, report) and not any(
            each.is_signed or each.is_linked for each in newer
        )

    def may_promote(self, version, has_reason):
        has_failed = version.failed_in >= version.passed_in and version.failed_in
        signed = [each for each in version.reports if each.is_signed]
        if version.rejected or not signed:
            return False
        if version.promoted:
            return has_reason or not has_failed
        report = signed[-1]
        needed, given = self.needed(version, report), report.approvals
        is_approved = given and all(
            role in given and given[role] >= by_link for role, by_link in needed.items()
        )
        must_compare = report.terms.names_champion or (self.policy and self.policy.names_champion)
        is_compared = not (must_compare and self.champion) or report.compared_with is self.champion
        rules = {
            "approval": is_approved,
            "comparison": is_compared,
            "policy": self.meets_policy(version, report),
            "recheck": not has_failed,
        }
        # Each rule must be the sole cause of some refusal, or the test could not notice its loss.
        broken = [name for name, holds in rules.items() if not holds]
        self.seen[" and ".join(broken)] += 1
        return not broken


class Team(Rules):
    def __init__(self, registry, seed, policy_from):
        self.registry, self.random, self.policy_from = registry, Random(seed), policy_from
        self.versions, self.seen, self.serial = [], Counter(), count()

    def some_terms(self, **fixed):
        roles = {role: self.random.random() < 0.5 for role in ROLES if self.random.random() < 0.6}
        chosen = {"beta": self.random.choice([1, 1, 20]), "names_champion": self.random.random() < 0.5}
        return Terms(roles, **chosen | fixed)

    def options(self, terms):
        approvers = {role: [f"{role}@example.com"] for role, by_link in terms.roles.items() if by_link}
        options = team.asking(approvers=approvers) | {"signers": terms.roles, "beta": terms.beta}
        options |= team.against_champion(self.registry) if terms.names_champion else {}
        return options | {"title": f"Number {next(self.serial)}"}

    def register(self, _version, _step):
        self.versions.append(Version(self.registry.logged(holdout(2 + len(self.versions) / 100, rows=300))))

    def set_policy(self, _version, step, terms=None):
        if step >= self.policy_from:
            self.policy = terms or self.some_terms()
            team.set_policy(self.registry, **self.options(self.policy))
            for version in self.versions:
                version.asked = {}

    def report(self, version, _step):
        if version.promoted:
            return
        if self.random.random() < (0.7 if self.policy else 0.2):
            terms = self.policy or Terms({}, has_gates=False)
            title = {"title": f"Number {next(self.serial)}"}
            email = {"from": "models@example.com", "to": [team.TEAM]}
            report_id = team.under_policy(version.uri, "pdf", report=title, email=email)
        else:
            terms = self.some_terms(**({} if self.champion else {"names_champion": False}))
            report_id = team.reported(version.uri, formats="pdf", **self.options(terms))
        version.reports.append(Report(report_id, terms, self.champion if terms.names_champion else None))

    def send(self, version, _step):
        if (
            not version.reports
            or version.promoted
            or (report := version.reports[-1]).is_signed
            or version.rejected
        ):
            return
        outcome, needed = reportgen("send", version.uri, "--report", report.id), self.needed(version, report)
        assert outcome.code == (0 if self.meets_policy(version, report) else 2), outcome.said
        if outcome.code == 0:
            version.asked, report.is_asked = both(version.asked, needed), True
            report.is_linked |= any(needed.values())

    def approve(self, version, _step, decision="approve"):
        if not version.reports:
            return
        report = (
            version.promoted[0]
            if version.promoted
            else self.random.choice(version.reports[-2:] + version.reports[-1:] * 4)
        )
        needed = self.needed(version, report)
        missing = [role for role in needed if report.approvals.get(role, -1) < needed[role]]
        role = self.random.choice(
            [*version.rejected] or missing or [*needed] or [*report.terms.roles] or ["Owner"]
        )
        by_link = bool(needed.get(role)) and self.random.random() < 0.85
        known = {"known_by": "link", "address": f"{role}@example.com"} if by_link else {}
        is_allowed = decision == "reject" or (
            self.may_approve(version, report) and by_link >= needed.get(role, False)
        )
        try:
            signoff.sign(version.uri, Answer(f"The {role}", role, decision, "Because", **known), report.id)
        except api.ReportgenError as error:
            assert not is_allowed, error  # noqa: PT017
            self.seen["early refusal"] += 1
            return
        assert is_allowed
        version.asked, report.is_asked, report.is_signed = both(version.asked, needed), True, True
        position = version.reports.index(report)
        if decision == "reject":
            version.rejected[role] = max(position, version.rejected.get(role, 0))
        else:
            report.approvals[role] = by_link
            if version.rejected.get(role, position + 1) <= position:
                del version.rejected[role]

    def reject(self, version, step):
        self.approve(version, step, "reject")

    def recheck(self, version, step):
        signed = [each for each in version.reports if each.is_signed]
        if not signed or not signed[-1].terms.has_gates:
            return
        month, skill = self.random.randint(1, 12), self.random.choice([0, 4, 4])
        rows = holdout(skill, seed=step + 1).rename(columns={"y": "label", "p": "score_1"})
        report = api.recheck(version.uri, rows.assign(day=f"2026-{month:02}-01"), date="day")
        api.attach(api.render(report, f"recheck-{step}", formats="json"))
        if report.verdict == "fail":
            version.failed_in = max(version.failed_in, month)
        elif report.verdict == "pass":
            version.passed_in = max(version.passed_in, month)

    def promote(self, version, _step):
        self._promote(self.random.choice([version, version, self.random.choice(self.versions)]))

    def be_overtaken(self, _version, step):
        """A new version is approved, and then the policy or the champion changes before its promotion."""
        version = self._hurried(step)
        if self.policy and self.random.random() < 0.5:
            self.set_policy(version, step, replace(self.policy, beta=self.policy.beta + 1))
        else:
            self._promote(self._hurried(step))
        self._promote(version)

    def _hurried(self, step):
        self.register(None, step)
        for action in (self.report, *[self.approve] * 4):
            action(self.versions[-1], step)
        return self.versions[-1]

    def _promote(self, version):
        reason = self.random.choice([[], ["--reason", "We must"]])
        [seen] = api.status(version.uri)
        is_allowed, outcome = (
            self.may_promote(version, bool(reason)),
            reportgen("promote", version.uri, *reason),
        )
        assert outcome.code == (0 if is_allowed else 5), outcome.said
        # The view names every reason that `promote` gives, and calls a version fit only if there is none.
        if not reason:
            given = [] if is_allowed else outcome.said.strip().split("\n  ")[1:]
            assert [each.message for each in seen.blockers] == [
                each for each in given if "go back" not in each
            ]
        assert is_allowed or seen.stage not in ("ready", "live", "review_due")
        if version is not self.champion:
            self.seen[("going back" if version.promoted else "first") if is_allowed else "refused"] += 1
        if is_allowed:
            report = [each for each in version.reports if each.is_signed][-1]
            version.promoted = version.promoted or (report, self.needed(version, report))
            self.champion = version
        assert team.holder(self.registry) == (self.champion and self.versions.index(self.champion) + 1)


@pytest.mark.parametrize(
    ("seed", "policy_from", "sole_causes"),
    [(0, 0, {"policy", "recheck"}), (1, 60, {"policy", "comparison"}), (2, 999, {"approval", "comparison"})],
)
def test_the_alias_goes_to_every_version_that_the_rules_allow_and_to_no_other(
    folder_store, mailbox, monkeypatch, seed, policy_from, sole_causes
):
    team.without_printing(monkeypatch)
    hasty = Team(folder_store, seed, policy_from)
    hasty.register(None, 0)
    for step in range(120):
        [action] = hasty.random.choices(list(STEPS), STEPS.values())
        getattr(hasty, action)(hasty.random.choice(hasty.versions[-2:] + hasty.versions[-1:] * 2), step)
    assert {"first", "refused", "early refusal", *sole_causes} <= set(hasty.seen), "This seed shows little."
