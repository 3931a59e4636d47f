import math
import shutil
from pathlib import Path

import pytest

from reportgen import ReportgenError, attach, evaluate, render
from reportgen.bundle.folder import open_bundle
from reportgen.errors import DeliveryError
from reportgen.settings.model import Settings
from reportgen.tracking.artifacts import Artifacts
from reportgen.workflows.report_setup import ReportSetup
from reportgen.workflows.run import check_runnable
from tests.command.running import contents, reportgen
from tests.tracking.registry import holdout

pytestmark = pytest.mark.xdist_group("mlflow")

SIGNERS = {"report": {"signers": ["Owner", "Risk"]}}


def bundle(uri, folder="report", formats="json", recall=0.5, **settings):
    report = evaluate(uri, SIGNERS, gates={"catches": {"metric": "recall", "at_least": recall}}, **settings)
    return render(report, folder, formats=formats)


def sign(folder, role, decision="approve"):
    assert (
        reportgen("signoff", folder, "--by", f"The {role}", "--role", role, "--decision", decision).code == 0
    )


def own_tags(registry):
    """Return reportgen's tags on version 1, which its run must have too."""
    version = registry.version()
    tags = registry.client.get_run(version.run_id).data.tags
    shared = {key: tag for key, tag in version.tags.items() if not key.startswith("reportgen.records.")}
    assert shared.items() <= tags.items()
    return {key.removeprefix("reportgen."): tag for key, tag in shared.items()}


def stored(registry, place):
    """Download and verify the attached bundle."""
    _scheme, run_id, folder = place.split("/", 2)
    shutil.rmtree("download", ignore_errors=True)
    Path("download").mkdir()
    return open_bundle(Path(registry.client.download_artifacts(run_id, folder, "download")))


def fail_upload(monkeypatch, name):
    write = Artifacts.write

    def interrupted(self, folder, file, *more):
        if file == name:
            raise KeyboardInterrupt
        write(self, folder, file, *more)

    monkeypatch.setattr(Artifacts, "write", interrupted)


def test_attaching_marks_run_and_version_and_leaves_the_rest_alone(either):
    uri = either.logged(description="Trained on *May*.")
    run_id = either.version().run_id
    either.client.set_terminated(run_id, "FAILED", end_time=1234)
    folder = bundle(uri)
    report = open_bundle(folder).report
    assert attach(folder) == f"runs:/{run_id}/reportgen/{report.id}"
    assert either.files(run_id, f"reportgen/{report.id}") == contents(folder)
    expected = {"id": report.id, "folder": f"reportgen/{report.id}", "signoff": "unsigned", "verdict": "pass"}
    assert own_tags(either) == expected
    run = either.client.get_run(run_id)
    assert (run.info.status, run.info.end_time) == ("FAILED", 1234)
    assert run.data.metrics["reportgen.recall"] == report.candidate.at["0.5"]["recall"].value
    assert either.version().description.startswith(
        "Trained on *May*.\n\n**Not yet approved**\n\n[Unsigned report](#/"
    )


@pytest.mark.parametrize(("either", "formats"), [("store", "html"), ("server", "json")], indirect=["either"])
def test_attaching_again_or_a_rerun_on_another_day_changes_nothing(either, formats, monkeypatch):
    uri = either.logged()
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1700000000")
    place = attach(bundle(uri, formats=formats))
    before = either.state()
    assert attach("report") == place
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1800000000")
    assert attach(bundle(uri, "rerun", formats=formats)) == place
    assert contents(Path("rerun")) != contents(Path("report"))
    assert either.state() == before


def test_other_documents_with_the_same_id_land_beside_the_first(store):
    first = attach(bundle(store.logged(), formats="html"))
    Path("templates").mkdir()
    Path("templates/report.html").write_text("Only {{ report.verdict }}")
    second = attach(render("report", "restyled", formats="html", templates="templates"))
    assert second.startswith(f"{first}-")
    assert stored(store, first).contents == contents(Path("report"))
    assert stored(store, second).contents == contents(Path("restyled"))
    assert attach("restyled") == second
    assert store.version().description.count(" report](") == 1
    assert second.endswith(own_tags(store)["folder"])


def test_tags_and_metrics_all_follow_the_newest_report_with_criteria(either):
    uri = either.logged()
    passing, failing = bundle(uri, "a"), bundle(uri, "b", recall=0.99, thresholds=[1.0])
    plain = render(evaluate(uri), "c", formats="json")
    steps = [(passing, passing, "pass"), *((each, failing, "fail") for each in (failing, passing, plain))]
    for folder, of_record, verdict in steps:
        attach(folder)
        report, tags = open_bundle(of_record).report, own_tags(either)
        assert (tags["id"], tags["verdict"]) == (report.id, verdict)
        precision = either.client.get_run(either.version().run_id).data.metrics["reportgen.precision"]
        expected = report.candidate.at[report.operating]["precision"].value
        assert math.isnan(precision) if expected is None else precision == expected
    assert len(either.files(either.version().run_id)) == 9
    assert either.version().description.count(" report](") == 3


@pytest.mark.parametrize("name", ["metrics.csv", "signoffs.json", "manifest.json"])
@pytest.mark.parametrize("attached_before", [False, True])
def test_an_interrupted_upload_is_completed_by_the_next(store, monkeypatch, name, attached_before):
    folder = bundle(store.logged())
    if attached_before and name != "metrics.csv":
        attach(folder)
    sign(folder, "Risk")
    with monkeypatch.context() as patch:
        fail_upload(patch, name)
        with pytest.raises(KeyboardInterrupt):
            attach(folder)
    place = attach(folder)
    assert place.endswith(own_tags(store)["folder"])
    assert len(store.client.list_artifacts(store.version().run_id, "reportgen")) == 1 + (
        attached_before and name != "metrics.csv"
    )
    assert stored(store, place).contents == contents(folder)


def test_signoffs_are_carried_and_a_stale_copy_takes_none_away(either):
    folder = bundle(either.logged())
    first = attach(folder)
    shutil.copytree(folder, "stale")
    for role, state in [("Owner", "pending"), ("Risk", "approved")]:
        sign(folder, role)
        place, tags = attach(folder), own_tags(either)
        assert (place.endswith(tags["folder"]), tags["signoff"]) == (True, state)
    before = either.state()
    assert attach("stale") == first
    assert either.state() == before
    assert stored(either, first).contents == contents(Path("stale"))
    assert len(stored(either, place).signoffs) == 2


@pytest.mark.parametrize(("decision", "state"), [("approve", "approved"), ("reject", "rejected")])
@pytest.mark.parametrize("rerun", [False, True])
def test_signoffs_given_on_separate_copies_all_count(store, monkeypatch, decision, state, rerun):
    uri = store.logged()
    mine = bundle(uri, "mine")
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1700000000")
    theirs = bundle(uri, "theirs") if rerun else shutil.copytree(mine, Path("theirs"))
    sign(theirs, "Risk", decision)
    sign(mine, "Owner")
    places = {"Risk": attach(theirs), "Owner": attach(mine)}
    assert own_tags(store)["signoff"] == state
    for role, place in places.items():
        assert [signoff.role for signoff in stored(store, place).signoffs] == [role]


@pytest.mark.parametrize("name", ["manifest.json", "report.json"])
@pytest.mark.parametrize("kind", ["store", "no_overwrite"])
def test_attaching_a_good_copy_repairs_a_damaged_file(request, kind, name):
    registry = request.getfixturevalue(kind)
    place = attach(bundle(uri := registry.logged()))
    render(uri, "fetched", formats="json")
    run_id, folder = place.split("/", 2)[1:]
    registry.client.log_text(run_id, "damaged", f"{folder}/{name}")
    assert "reportgen attach DIR" in reportgen("verify", uri).said
    assert (attach("fetched"), reportgen("verify", uri).code) == (place, 0)


def test_a_report_on_a_local_file_attaches_to_its_model_or_where_told(store):
    uri, other_run = store.logged(), store.run()
    holdout().to_csv("p.csv", index=False)
    flags = ["run", "p.csv", "--label", "y", "--score", "p", "--format", "json"]
    assert reportgen(*flags).code == 0
    with pytest.raises(ReportgenError, match="came from no MLflow run"):
        attach("report")
    assert attach("report", f"runs:/{other_run}").startswith(f"runs:/{other_run}/")
    assert reportgen(*flags, "--model", uri, "--attach").code == 0
    assert own_tags(store)["verdict"] == "not_assessed"


def test_a_verdict_is_not_put_on_another_version(store):
    folder, second = bundle(store.logged()), store.logged()
    with pytest.raises(ReportgenError, match=r"is about .*/1, not .*/2"):
        attach(folder, second)
    run_id = store.version(2).run_id
    store.client.delete_registered_model(store.name)
    store.client.create_registered_model(store.name)
    store.register(run_id)
    with pytest.raises(ReportgenError, match="when the report was made"):
        attach(folder)


def test_a_version_without_a_run_is_attached_through_a_named_one(store):
    uri = store.register(None, "s3://bucket/model")
    folder = render(evaluate(holdout(), model=uri, label="y", score="p"), formats="json")
    with pytest.raises(ReportgenError, match=r"has no run.*reportgen attach report runs:/ID"):
        attach(folder)
    attach(folder, f"runs:/{store.run()}")
    assert store.version().tags["reportgen.verdict"] == "not_assessed"


def test_nothing_is_uploaded_to_a_deleted_run(either):
    folder = bundle(either.logged())
    run_id = either.version().run_id
    either.client.delete_run(run_id)
    with pytest.raises(ReportgenError, match="is deleted"):
        attach(folder)
    assert [entry.path for entry in either.client.list_artifacts(run_id)] == ["reportgen-predictions"]


def test_a_failed_upload_keeps_the_bundle_and_gives_the_command_to_retry(store):
    uri = store.logged()
    folder = bundle(uri, "my report")
    store.client.log_text(store.version().run_id, "a file where the folder should be", "reportgen")
    with pytest.raises(DeliveryError, match="Retry with: reportgen attach 'my report'"):
        attach(folder)
    assert open_bundle(folder).report.verdict == "pass"
    assert store.version().tags == {}


def test_settings_that_name_nothing_in_mlflow_cannot_be_attached():
    local = {"data": {"source": "p.csv"}}
    with pytest.raises(ReportgenError, match="--model runs:/ID"):
        check_runnable(ReportSetup(Settings.model_validate(local)), attach=True)
    for settings in (local | {"model": {"uri": "models:/fraud/1"}}, {"data": {"source": "runs:/1/p.csv"}}):
        check_runnable(ReportSetup(Settings.model_validate(settings)), attach=True)
