"""A graded model goes through the policy, the signatures and the promotion as any other does."""

import pytest

from reportgen import api
from reportgen.errors import ReportgenError
from tests.evaluation.test_graded import answers
from tests.tracking.evaluations import CASES, evaluated
from tests.workflows import team

pytestmark = pytest.mark.xdist_group("mlflow")


def test_a_report_that_leaves_out_the_persons_checks_misses_the_policy(folder_store):
    data = {"grades": ["correct", "tone"], "checked_by": {"correct": "person"}}
    asked = {
        "gates": {"right": {"metric": "correct", "at_least": 0.7}},
        "metrics": {"tone": {"better": "higher"}},
    }
    uri = folder_store.register(folder_store.run({"grades.csv": answers()}))
    team.set_policy(folder_store, data=data, **asked)

    lenient = team.reported(uri, data={"grades": data["grades"]}, **asked)
    refused = team.sign(uri, "Owner", "approve", "--report", lenient)
    assert refused.code != 0
    assert "data.checked_by" in refused.said

    team.approve(uri, "--report", team.under_policy(uri, grades=["tone", "correct"]))
    api.promote(uri)
    assert team.holder(folder_store) == 1


def test_a_gate_may_name_a_runs_grade_without_the_task_and_a_typo_is_still_refused(folder_store):
    gates = {"right": {"metric": "correct", "at_least": 0.2}}
    run = evaluated(folder_store, {1, 2}, range(CASES))
    assert api.evaluate(f"runs:/{run}", {"gates": gates}).verdict == "pass"
    with pytest.raises(ReportgenError, match=r'no metric "correct".*set task: graded'):
        api.evaluate(folder_store.logged(), {"gates": gates})
