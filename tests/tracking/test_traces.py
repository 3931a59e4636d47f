"""Reports made from the traces of evaluation runs, on synthetic questions."""

import json
from dataclasses import asdict
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit
from uuid import uuid4

import mlflow
import pandas as pd
import pytest
import requests
from mlflow import MlflowClient
from mlflow.entities import Dataset, DatasetInput
from mlflow.tracing.client import TracingClient

import reportgen as api
from reportgen.errors import ReportgenError
from reportgen.tracking.mlflow_internals import artifact_repository
from reportgen.tracking.predictions.traces import evaluation_runs
from reportgen.tracking.predictions.traces.inputs import input_hashes
from tests.command.running import reportgen
from tests.tracking.evaluations import CASES, PRIVATE, add_trace, evaluated, said, trace, written
from tests.tracking.registry import Registry, holdout
from tests.tracking.stand_ins import refusal

pytestmark = pytest.mark.xdist_group("mlflow")

MOSTLY, HALF = [True] * 9 + [False] * 3, [True, False] * 6


@pytest.fixture(scope="module")
def agents(server_uri):
    """Two real evaluations in opposite orders. The newer is of a version that was logged in another run."""
    client, name = MlflowClient(server_uri), f"agent-{uuid4().hex[:6]}"
    client.create_registered_model(name)
    registry = Registry(server_uri, client, client.create_experiment(name), name)
    model = registry.model_in(logged_in := registry.run())
    old = evaluated(registry, {1, 2, 5, 8, 11, 14}, range(CASES))
    new = evaluated(registry, {2, 5}, range(CASES)[::-1], model.removeprefix("models:/"))
    version = registry.register(logged_in, model)
    return SimpleNamespace(uri=server_uri, old=f"runs:/{old}", new=f"runs:/{new}", version=version)


def value(report, key="correct"):
    return report.candidate.overall[key].value


def finding(report, code):
    return next((each for each in report.findings if each.code == code), None)


def traces_in(registry, uri):
    found = registry.client.search_traces(
        locations=[registry.experiment], run_id=uri[6:], include_spans=False
    )
    return sorted((each.info for each in found), key=lambda each: each.request_time)


def verified(folder="report"):
    return reportgen("verify", folder, "--recompute")


def test_a_real_evaluation_needs_no_settings_and_pairs_by_whole_inputs(agents, monkeypatch):
    monkeypatch.setattr(evaluation_runs, "_PAGE_SIZE", 7)
    report = api.evaluate(agents.version, champion=agents.old, tracking_uri=agents.uri)
    settings = report.settings
    assert (settings.task, settings.data.grades, [*settings.slices]) == (
        "graded",
        ("correct", "safe"),
        ["topic"],
    )
    assert settings.data.graded_by == {"correct": ("code",), "safe": ("code",)}
    assert (settings.data.source, settings.model.uri) == (agents.new, agents.version)
    assert (value(report, "rows"), report.data.clusters) == (CASES, None)
    assert finding(report, "scorers-left-out").values == {"names": '"gist"'}
    assert finding(report, "grades-missing")

    def table(wrong):
        # The agent crashed on question 18, which MLflow calls safe, and a scorer failed on question 19.
        right = [*(number not in wrong for number in range(18)), False, None]
        return pd.DataFrame({"id": range(CASES), "correct": right, "safe": [*[True] * 18, None, True]})

    table({1, 2, 5, 8, 11, 14}).to_csv("old.csv", index=False)
    by_hand = api.evaluate(
        table({2, 5}), task="graded", grades=["correct", "safe"], id="id", champion="old.csv"
    )
    for key in ("correct", "safe"):
        for ours, theirs in [
            (report.candidate, by_hand.candidate),
            (report.comparison.difference, by_hand.comparison.difference),
        ]:
            assert asdict(ours.overall[key]) == pytest.approx(asdict(theirs.overall[key]))


def test_no_text_of_a_trace_leaves_the_store_and_nothing_there_changes(agents, monkeypatch):
    sent, send, address = [], requests.Session.send, mlflow.get_tracking_uri()

    def noting(session, request, **options):
        sent.append((request.method, urlsplit(request.url).path))
        return send(session, request, **options)

    monkeypatch.setattr(requests.Session, "send", noting)
    flags = ["--champion", agents.old, "--tracking-uri", agents.uri, "--format", "html,json,md"]
    outcome = reportgen("run", agents.new, *flags)
    assert outcome.code == 0, outcome.said
    files = [path.read_bytes() for path in Path("report").rglob("*") if path.is_file()]
    assert len(files) > 3
    assert not any(PRIVATE.encode() in each.lower() for each in [*files, outcome.said.encode()])
    assert all(method == "GET" or path.endswith("/search") for method, path in sent)
    assert sum("traces" in path for _, path in sent) == 4
    assert (mlflow.get_tracking_uri(), mlflow.active_run()) == (address, None)


def test_spans_in_files_are_read_from_the_named_server(server, monkeypatch):
    monkeypatch.delenv("MLFLOW_TRACKING_URI")
    inputs, location = {"text": "long " * 100}, f"mlflow-artifacts:/{uuid4().hex}"
    attributes = {"mlflow.traceRequestId": '"tr-1"', "mlflow.spanInputs": json.dumps(inputs)}
    span = {"name": "root", "context": {"trace_id": "0x1", "span_id": "0x1"}, "parent_id": None, "events": []}
    span |= {
        "start_time": 1,
        "end_time": 2,
        "status_code": "OK",
        "status_message": "",
        "attributes": attributes,
    }
    artifact_repository(location, server.uri).upload_trace_data(json.dumps({"spans": [span]}))
    cut = {"mlflow.traceInputs": json.dumps(inputs)[:247] + "..."}
    stored, lost = (
        trace(metadata=cut, tags={"mlflow.artifactLocation": at}) for at in (location, location + "x")
    )
    hashes = input_hashes(server.client, [trace(inputs=inputs), stored, lost])
    assert hashes[0] == hashes[1] is not None
    assert hashes[2] is None


def test_what_is_added_later_leaves_a_report_true_but_an_override_does_not(store):
    uri, tracing = written(store, MOSTLY), TracingClient(store.uri)
    assert reportgen("run", uri, "--format", "json").code == 0
    traces = traces_in(store, uri)
    for row, each in enumerate(traces):
        store.client.set_trace_tag(each.trace_id, "topic", "ab"[row % 2])
        for later in (said("tone", 3), said("correct", False, "LLM_JUDGE"), said("correct", True, "HUMAN")):
            later.trace_id = each.trace_id
            tracing.log_assessment(each.trace_id, later)
    assert verified().code == 0
    assert not api.evaluate(uri).settings.data.checked_by
    assert value(api.evaluate(uri, checked_by={"correct": "correct_by_person"}), "correct_judged") == 9 / 12

    first = traces[0]
    override = said(
        "correct", False, "HUMAN", overrides=first.assessments[0].assessment_id, trace_id=first.trace_id
    )
    tracing.log_assessment(first.trace_id, override)
    report = api.evaluate(uri)
    assert (value(report), report.settings.data.graded_by["correct"]) == (
        pytest.approx(8 / 12),
        ("code", "person"),
    )
    assert "the data has changed" in verified().said
    with pytest.raises(ReportgenError, match="hides the judge's errors"):
        api.evaluate(uri, checked_by={"correct": "correct_by_person"})


def test_versions_are_synced_compared_and_rechecked_and_later_evaluations_change_no_report(store):
    models = [store.model_in(run_id) for run_id in (store.run(), store.run())]
    old, new = (store.register(store.client.get_logged_model(one[8:]).source_run_id, one) for one in models)
    written(store, [True] * 3, model=models[0])
    first = [
        written(store, grades, model=model) for grades, model in zip((HALF, MOSTLY), models, strict=True)
    ]
    assert reportgen("run", new, "--champion", old, "--format", "json").code == 0
    ranking = api.compare(first).ranking
    assert [each.estimate.value for each in ranking.runs] == [0.75, 0.5]

    written(store, [False] * 12, model=models[0])
    later = written(store, HALF, asked=range(20, 32), model=models[1])
    assert verified().code == 0
    report = api.evaluate(new)
    assert (value(report), finding(report, "evaluated-again").values["runs"]) == (0.5, 2)
    assert value(api.recheck("report", later)) == 0.5
    with pytest.raises(ReportgenError, match="graded another model's answers"):
        api.recheck("report", first[0])
    with pytest.raises(ReportgenError, match="and 0 have the same inputs"):
        api.evaluate(later, champion=first[0])
    further = api.evaluate(first[1], datasets={"later": {"source": later}})
    assert further.settings.datasets["later"].source == later


def test_sync_attaches_one_report_from_the_traces_of_a_versions_own_run(store):
    store.register(written(store, MOSTLY)[6:])
    outcomes = [reportgen("sync", store.name).said for _ in range(2)]
    assert "self-reported" not in outcomes[0]
    assert ["already attached" in each for each in outcomes] == [False, True]


def test_repeated_inputs_are_one_case_and_two_evaluations_are_not_pooled_unasked(store):
    asked = [*range(6)] * 2
    uri, other = written(store, MOSTLY, asked=asked), written(store, HALF, asked=asked[::-1])
    report = api.evaluate(uri, champion=other)
    assert (report.data.clusters, value(report), value(report, "rows")) == (6, 0.75, 12)
    written(store, HALF, asked=asked, run_id=uri[6:])
    with pytest.raises(ReportgenError, match="Give each evaluation its own run"):
        api.evaluate(uri)
    assert value(api.evaluate(uri, cluster="same_inputs"), "rows") == 24


def test_where_allows_two_evaluations_in_a_run_only_if_it_tells_them_apart(store):
    run_id = store.run()
    for prompt, grades in (("old", HALF), ("new", MOSTLY)):
        uri = written(store, grades, tags=[{"variant": prompt, "topic": "billing"}] * 12, run_id=run_id)
    assert value(api.evaluate(uri, where={"variant": "new"})) == 0.75
    with pytest.raises(ReportgenError, match="Give each evaluation its own run"):
        api.evaluate(uri, where={"topic": "billing"})


@pytest.mark.parametrize("metric", ["accuracy", "reward/mean"])
def test_traces_with_users_feedback_are_no_evaluation(store, metric):
    uri = f"runs:/{store.run()}"
    store.client.log_metric(uri[6:], metric, 0.9)
    add_trace(store, uri, [said("thumbs", True, "HUMAN")], inputs={"text": 1})
    assert api.evaluate(uri).data.task is None


def test_a_call_beside_the_evaluation_is_no_case(store):
    uri = written(store, MOSTLY, tags=[{"mlflow.eval.requestId": str(row)} for row in range(12)])
    add_trace(store, uri, inputs={"text": "a trial"})
    assert value(api.evaluate(uri), "rows") == 12
    add_trace(store, uri, inputs={"text": "an ungraded case"}, tags={"mlflow.eval.requestId": "12"})
    assert value(api.evaluate(uri), "rows") == 13


def test_a_crash_never_passes_a_check_on_which_yes_is_bad(store):
    uri = written(store, [False] * 12)
    add_trace(store, uri, [said("correct", False, run=uri[6:])], inputs={"text": 12}, state="ERROR")
    assert not finding(api.evaluate(uri), "grades-missing")
    report = api.evaluate(uri, task="graded", metrics={"correct": {"better": "lower"}})
    assert finding(report, "grades-missing").values["missing"] == 1


def test_a_champion_that_another_scorer_graded_is_pointed_out(store):
    new, *olds = (written(store, MOSTLY, definition=each) for each in ("1", "1", None, "2"))
    found = [bool(finding(api.evaluate(new, champion=old), "scorers-differ")) for old in olds]
    assert found == [False, False, True]
    with pytest.raises(ReportgenError, match=r"has 13 cases .* has 12, and 12 have the same inputs"):
        api.evaluate(new, champion=written(store, [True] * 13))


def test_feedback_that_checks_the_judge_is_no_grade_of_its_own(store):
    uri = f"runs:/{store.run(tags={'mlflow.runType': 'genai_evaluate'})}"
    for row, grade in enumerate(MOSTLY):
        grades = [said("correct", grade, "LLM_JUDGE", uri[6:]), said("review", grade, "HUMAN")]
        add_trace(store, uri, grades, inputs={"text": row})
    report = api.evaluate(uri, checked_by={"correct": "review"})
    assert (report.settings.data.grades, finding(report, "scorers-left-out")) == (("correct",), None)


def test_two_models_in_one_run_keep_their_own_traces(store):
    run_id = store.run()
    models = [store.model_in(run_id), store.model_in(run_id)]
    for model, grades in zip(models, (MOSTLY, HALF), strict=True):
        uri = written(store, grades, model=model, run_id=run_id)
    assert [value(api.evaluate(store.register(run_id, model))) for model in models] == [0.75, 0.5]
    with pytest.raises(ReportgenError, match="names several models"):
        api.evaluate(uri)


def test_a_case_without_a_trace_keeps_its_row_and_a_scorers_own_trace_gets_none(store):
    uri = written(store, MOSTLY, tags=[{"user": "ab"[row % 2]} for row in range(12)])
    schema = json.dumps({"mlflow_colspec": [{"name": "inputs"}]})
    given = Dataset("dataset", "1", "code", "{}", schema, '{"num_rows": 15}')
    store.client.log_inputs(uri[6:], [DatasetInput(given)])
    add_trace(store, uri, inputs={"a": 1}, tags={"mlflow.trace.sourceScorer": "a"})
    report = api.evaluate(uri)
    assert finding(report, "cases-untraced").values == {"rows": 3, "total": 15}
    assert (value(report, "rows"), report.settings.slices) == (15, {})
    assert [*api.evaluate(uri, slices=["user"]).settings.slices] == ["user"]


@pytest.mark.parametrize(
    ("files", "task"),
    [
        ({"scores.csv": holdout().rename(columns={"p": "score"})}, "binary"),
        ({"config.json": "{}"}, "graded"),
        ({"questions.csv": "question,topic\na,b\n"}, "graded"),
    ],
)
def test_only_a_table_of_predictions_comes_before_the_traces(store, files, task):
    assert api.evaluate(written(store, MOSTLY, run_id=store.run(files))).data.task == task


def test_traces_without_inputs_are_never_paired_but_a_tag_can_pair_them(store):
    tags = [{"case_id": f"c{row}"} for row in range(12)]
    lost = {"mlflow.traceInputs": ""}
    new, old = written(store, MOSTLY, tags=tags, metadata=lost), written(store, MOSTLY[::-1], tags=tags[::-1])
    assert finding(api.evaluate(new), "inputs-unknown").values == {"rows": 12, "total": 12}
    with pytest.raises(ReportgenError, match="no inputs for 12 traces"):
        api.evaluate(new, champion=old)
    assert api.evaluate(new, champion=old, id="case_id").comparison.difference.overall["correct"].value == 0


def test_a_model_without_a_run_is_judged_by_its_evaluation(folder_store):
    model = folder_store.client.create_logged_model(folder_store.experiment, "prompt").model_uri
    written(folder_store, MOSTLY, model=model)
    assert value(api.evaluate(model)) == 0.75


def test_a_model_that_no_evaluation_names_is_told_how_to_get_one(store):
    model = store.model_in(store.run())
    for source, champion in [(model, None), (written(store, MOSTLY), model)]:
        with pytest.raises(ReportgenError, match=f"Pass model_id='{model[8:]}' to mlflow"):
            api.evaluate(source, champion=champion, task="graded")


def test_a_run_whose_scorers_only_wrote_text_stays_self_reported(store):
    uri = written(store, ["It is fine."] * 2)
    assert api.evaluate(uri).data.task is None


def test_a_server_without_traces_still_gives_a_self_reported_report_that_stays_true(server, behind):
    uri = written(server, MOSTLY[:2])
    absent = refusal(404, "ENDPOINT_NOT_FOUND", "There is no such endpoint.")
    behind(lambda request, onward: absent if "traces" in request.path else onward(request))
    assert reportgen("run", uri, "--format", "json").code == 0
    assert json.loads(Path("report/report.json").read_text())["data"]["task"] is None
    assert reportgen("verify", "report", "--recompute", "--tracking-uri", server.uri).code == 0
    server.client.set_tag(uri[6:], "mlflow.runType", "genai_evaluate")
    with pytest.raises(ReportgenError, match="no such endpoint"):
        api.evaluate(uri)
