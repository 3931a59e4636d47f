import re
from pathlib import Path

import pytest

import reportgen as api
from reportgen.bundle.folder import open_bundle
from reportgen.settings.load import load_settings
from reportgen.tracking import uris
from reportgen.tracking.records.model_records import ModelRecords
from reportgen.tracking.records.session import session
from reportgen.workflows.report_setup import ReportSetup, setup_by_version
from tests.command.running import reportgen
from tests.tracking.registry import holdout
from tests.workflows import team

pytestmark = pytest.mark.xdist_group("mlflow")


def settings_by_version(name, settings):
    with session(None) as opened:
        model = ModelRecords(opened, name)
        of_version = setup_by_version(model, ReportSetup.of(settings), may_lack_champion=False)
        return {number: of_version(number).settings for number in model.versions()}


def linked_reports(folder):
    links = re.findall(r'href="([^"]+/report\.html)"', (folder / "index.html").read_text(encoding="utf-8"))
    return {
        report.settings.model.version: report
        for report in (open_bundle((folder / link).parent).report for link in links)
    }


def test_sync_reports_on_each_version_once_and_passes_over_a_bad_one(server, monkeypatch):
    monkeypatch.setattr(uris, "PAGE_SIZE", 2)
    server.logged(holdout(0.5))
    server.register(server.run())
    server.logged(holdout(3, seed=1))
    Path("gates.yaml").write_text(
        "gates: {ranks: {metric: roc_auc, at_least: 0.8}}\nreport: {one_page: true}"
    )

    first = reportgen("sync", server.name, "-c", "gates.yaml", "-o", "here")
    assert first.code == 2
    assert re.search(r"Version 2: no report.*log_predictions", first.said)
    reports = linked_reports(Path("here"))
    assert {number: report.verdict for number, report in reports.items()} == {"1": "fail", "3": "pass"}
    assert [server.version(number).tags.get("reportgen.verdict") for number in (1, 2, 3)] == [
        "fail",
        None,
        "pass",
    ]

    before = [server.state(number) for number in (1, 3)]
    server.client.delete_model_version(server.name, "2")
    elsewhere = reportgen("sync", server.name, "-c", "gates.yaml", "-o", "elsewhere")
    assert (elsewhere.code, elsewhere.said.count("already attached")) == (0, 2)
    assert linked_reports(Path("elsewhere")) == reports

    # As if the first sync had been stopped just before it finished version 3.
    server.client.update_model_version(server.name, "3", "")
    server.client.delete_model_version_tag(server.name, "3", "reportgen.verdict")
    resumed = reportgen("sync", server.name, "-c", "gates.yaml", "-o", "here")
    assert "Version 3: pass (already attached)" in resumed.said
    assert [server.state(number) for number in (1, 3)] == before


@pytest.mark.parametrize("settings", ["data: {source: p.csv}", "tuning: {source: 'models:/other/1'}"])
def test_one_table_of_scores_is_not_reported_under_every_version(store, settings):
    store.logged()
    Path("s.yaml").write_text(settings)
    outcome = reportgen("sync", store.name, "-c", "s.yaml")
    assert (outcome.code, "the same scores" in outcome.said) == (2, True)


def test_each_version_meets_one_champion_with_its_own_model_and_tuning_rows(store):
    first, second = store.logged(), store.logged()
    shared = {"champion": store.alias("champion", 1), "model.version": 7}
    own = settings_by_version(store.name, load_settings(None, shared | {"tuning": first}))["2"]
    assert (own.model.uri, own.data.source, own.tuning.source) == (second, second, second)
    assert (own.champion.source, own.model.version) == (first, None)
    scoring = load_settings(None, shared | {"data.source": "rows.csv", "predict": True})
    own = settings_by_version(store.name, scoring)["2"]
    assert (own.model.uri, own.data.source) == (second, scoring.data.source)


def test_a_name_with_a_quote(store):
    name = f"{store.name}'s model"
    store.client.create_registered_model(name)
    store.client.create_model_version(name, "s3://bucket/model")
    assert list(settings_by_version(name, load_settings(None, {}))) == ["1"]


@pytest.mark.parametrize(("suffix", "message"), [("", "has no versions"), ("x", "no registered model")])
def test_nothing_to_sync(store, suffix, message):
    outcome = reportgen("sync", store.name + suffix)
    assert (outcome.code, message in outcome.said, Path("report").exists()) == (2, True, False)


@pytest.fixture
def registry(folder_store, monkeypatch):
    team.without_printing(monkeypatch)
    return folder_store


def against_champion(registry):
    gates = team.GATES | {"better": {"metric": "roc_auc", "max_worsening": 0}}
    return team.settings_file(gates=gates, champion={"source": f"models:/{registry.name}@champion"})


def test_a_signed_version_is_left_alone(registry):
    team.approved(registry.logged())
    team.reported(rejected := registry.logged())
    team.sign(rejected, "Risk", "reject")
    api.promote(f"models:/{registry.name}/1")
    before = [registry.state(1), registry.state(2)]
    for flags in ([], ["-c", against_champion(registry)]):
        outcome = reportgen("sync", registry.name, *flags)
        assert (outcome.code, outcome.said.count("left alone")) == (0, 2)
    assert [registry.state(1), registry.state(2)] == before
    assert set(linked_reports(Path("report"))) == {"1", "2"}


@pytest.mark.parametrize("naming", ["{0}", "--model {0}", "{0} --set model.version=May"])
def test_the_report_of_an_earlier_run_is_not_repeated(registry, naming):
    uri, file = registry.logged(), team.settings_file()
    assert reportgen("run", *naming.format(uri).split(), "-c", file, "--format", "json", "--attach").code == 0
    before = registry.state()
    for flags in (["-c", file], []):
        assert "pass (already attached)" in reportgen("sync", registry.name, *flags, "-o", "all").said
    assert registry.state() == before
    assert (
        "fail (attached)"
        in reportgen("sync", registry.name, "-c", team.settings_file(gates=team.FAILING)).said
    )


def test_no_version_is_compared_with_itself(registry):
    registry.logged(holdout(2)), registry.logged(holdout(3))
    registry.alias("champion", 1)
    file = against_champion(registry)
    assert "no comparison" in reportgen("sync", registry.name, "-c", file).said
    first = linked_reports(Path("report"))
    assert (first["1"].comparison, [gate.name for gate in first["1"].gates]) == (None, ["ranks"])
    registry.alias("champion", 2)
    assert reportgen("sync", registry.name, "-c", file).code == 0
    second = linked_reports(Path("report"))
    assert second["2"] == first["2"]
    assert second["1"].data.origins["champion"].version.version == "2"


def test_a_mistyped_champion_drops_no_gate(registry):
    registry.logged(), registry.logged()
    registry.alias("production", 1)
    outcome = reportgen("sync", registry.name, "-c", against_champion(registry))
    assert (outcome.code, 'no alias "champion"' in outcome.said, registry.tags(2)) == (2, True, {})


def test_the_index_takes_the_user_s_language_and_template(registry):
    registry.logged()
    Path("own/translations").mkdir(parents=True)
    Path("own/translations/nb.po").write_text('msgid "Version"\nmsgstr "Versjon"\n')
    Path("own/index.html").write_text('{{ say("Version") }} {{ view.name }}')
    Path("s.yaml").write_text("report: {language: nb, templates: own}")
    for folder in ("here", "elsewhere"):
        assert reportgen("sync", registry.name, "-c", "s.yaml", "-o", folder).code == 0
        assert Path(folder, "index.html").read_text() == f"Versjon {registry.name}"
