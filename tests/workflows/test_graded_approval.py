"""A graded model goes through the policy, the signatures and the promotion as any other does."""

from pathlib import Path

import pytest

from reportgen import api
from reportgen.errors import ReportgenError
from tests.command.running import reportgen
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


def test_a_prompt_that_a_run_logged_is_in_no_report(folder_store):
    def logged(seed, prompt):
        run = folder_store.run(
            {"grades.csv": answers(seed).assign(id=lambda rows: rows.id + 9000 * (seed > 1))},
            tags={"example": prompt},
        )
        for name, value in (("prompt", prompt), ("temperature", "0.2")):
            folder_store.client.log_param(run, name, value)
        return folder_store.register(run)

    old, new, _later = (logged(seed, f"Answer as zebra number {seed}") for seed in range(3))
    asked = {"data": {"grades": ["correct"], "id": "id"}}
    signed = api.evaluate(new, asked, champion=old)
    folder = api.render(signed, "signed", formats="json")
    compared = api.render(api.compare([old, new], asked), "compared", formats="json")
    rechecked = api.recheck(folder, f"runs:/{folder_store.version(3).run_id}")
    assert reportgen("verify", compared, "--recompute").code == 0
    for text in (
        signed.model_dump_json(),
        (compared / "report.json").read_text(),
        rechecked.model_dump_json(),
    ):
        assert "zebra" not in text
        assert '"temperature":"0.2"' in text
    assert signed.account.changed_parameters == ("prompt",)
    assert "zebra" in api.evaluate(new, asked | {"report": {"params": ["prompt"]}}).model_dump_json()


def test_a_prompt_that_a_run_logged_is_not_in_the_report_of_sync(folder_store):
    run = folder_store.run({"grades.csv": answers(0)})
    folder_store.client.log_param(run, "prompt", "Answer as a zebra")
    folder_store.register(run)
    Path("graded.yaml").write_text("data: {grades: [correct], id: id}")
    assert reportgen("sync", folder_store.name, "-c", "graded.yaml", "-o", "versions").code == 0
    (stored,) = {path.read_text() for path in Path("versions").rglob("report.json")}
    assert ('"prompt"' in stored, "zebra" in stored) == (True, False)
