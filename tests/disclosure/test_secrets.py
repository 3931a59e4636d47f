import shutil
from pathlib import Path

import pytest

import reportgen as api
from reportgen.disclosure.redaction import shown_name, shown_parameters, shown_prose, without_folders
from tests.command.running import reportgen
from tests.disclosure.clinic import all_in, all_said, patients, settings
from tests.rendering.reading import text_of
from tests.workflows.team import OWNER, RISK, by_link

PARAMETERS = {
    "db_pass": "planted-password",
    "slack_webhook": "https://hooks.example.com/planted-hook",
    "colour": "plantedword",
    "pin": "90417",
    "train_path": "/srv/planted-share/train.csv",
    "max_depth": "17",
    "solver": "lbfgs",
}
TAGS = {
    "mlflow.user": "planted-login",
    "mlflow.source.name": "/home/planted-login/train.py",
    "mlflow.source.git.repoURL": "git@git.example.com:planted-remote.git",
    "mlflow.note.content": "planted notes",
    "contact": "planted@example.com",
}


def run_with_secrets(store, files):
    run_id = store.run(files, tags=TAGS)
    for name, value in PARAMETERS.items():
        store.client.log_param(run_id, name, value)
    store.client.log_metric(run_id, "auc", 0.9)
    store.client.set_terminated(run_id)
    return run_id


def test_nothing_that_is_mailed_holds_a_planted_secret(folder_store, mailbox):
    uri = folder_store.register(run_with_secrets(folder_store, {"predictions.csv": patients()}))
    (folder := Path("planted-folder")).mkdir()
    patients().assign(p=lambda table: table.p**1.1).to_csv(folder / "champion.csv", index=False)
    approvers = {"Owner": [OWNER], "Risk": [RISK, "planted-deputy@example.com"]}
    asked = settings(
        champion={"source": str(folder / "champion.csv"), "score": "p"},
        approval={"url": "http://127.0.0.1:8000", "approvers": approvers},
        email={"from": "models@example.com", "to": ["board@example.com"], "cc": ["planted-cc@example.com"]},
    )
    api.attach(api.render(api.evaluate(uri, asked), "report", formats="pdf"))
    api.send(uri)
    for role, address in (("Owner", OWNER), ("Risk", RISK)):
        by_link(uri, role, address, note="The small groups are too small to matter.")
    api.send(uri)
    mails = [*mailbox.to(OWNER), *mailbox.to("board@example.com")]
    attached = [part for mail in mails for part in mail.iter_attachments()]
    files = {part.get_filename().rpartition("-v1-")[2]: part.get_content() for part in attached}
    assert set(files) == {"report.pdf", "report-signed.pdf"}
    bodies = [mail.get_body(kind).get_content() for mail in mails for kind in ("plain", "html")]
    for text in (*map(all_in, files.values()), *bodies, *(mail["Subject"] for mail in mails)):
        for secret in ("planted", "90417", "rare-", str(Path.cwd()), "board@"):
            assert secret not in text
    unsigned = all_in(files["report.pdf"])
    assert ["max_depth 17" in unsigned, "solver lbfgs" in unsigned] == [True, True]
    assert [each for each in ("@example.com", "127.0.0.1") if each in unsigned] == []


def test_nor_does_a_comparison_or_a_self_reported_model(folder_store):
    table = patients()
    for files in ({"predictions.csv": table}, {"predictions.csv": table.assign(p=table.p**2)}, {}):
        uri = folder_store.register(run_with_secrets(folder_store, files))
    run_with_secrets(folder_store, {"predictions.csv": table.assign(p="planted-cell")})
    compared = api.compare([], settings(), experiment=folder_store.name)
    assert "planted-cell" in " ".join(each.detail for each in compared.ranking.apart)
    for report in (compared, api.evaluate(uri)):
        said = all_said(report)
        assert [each for each in ("planted", "90417") if each in said] == []
        assert "5 parameters are not shown" in said


def test_other_parameters_are_shown_when_asked_for_but_never_a_known_secret(folder_store):
    uri = f"runs:/{run_with_secrets(folder_store, {'predictions.csv': patients()})}"
    said = all_said(api.evaluate(uri, settings(report={"params": ["COL*", "*pass", "train_*", "*hook"]})))
    assert "colour plantedword" in text_of(said, "model")
    assert "train_path train.csv" in text_of(said, "model")
    assert "planted-" not in said


@pytest.mark.parametrize(
    "entry",
    [
        *("C=1.0", "tol=1e-05", "n_estimators=2000", "random_state=20240101", "fit_intercept=True"),
        *("clf__solver=newton-cg", "objective=binary:logistic", "class_weight=balanced", "penalty=l2"),
        *("hidden_layer_sizes=(64, 32)", "learningRate=0.0003", "max_tokens=4096", "backbone=resnet50"),
        *("max_depth=None", "eval_metric=['logloss', 'auc']"),
    ],
)
def test_a_plain_parameter_is_shown(entry):
    logged = dict([entry.split("=")])
    assert shown_parameters(logged, ()) == logged


@pytest.mark.parametrize(
    "entry",
    [
        *("db_pass=123", "DBPASS=1", "pin=482", "account_number=12", "customer=48211234", "seed_key=7"),
        *("note=swordfish", "solver=xK9f2LmQ8vB4", "model=/home/someone/model", "method=a@example.com"),
        *("server=10.0.0.1", "user_type=admin", "mlflow.source.type=LOCAL", "someone@example.com=1"),
        *("n=4111111111111111", "metric=['auc', 'a@example.com']"),
    ],
)
def test_a_parameter_that_could_be_private_is_not(entry):
    assert shown_parameters(dict([entry.split("=")]), ()) == {}


@pytest.mark.parametrize(
    "names",
    [
        {"/home/login/a.csv": "a.csv", "/home/login/old/a.csv": "old/a.csv"},
        {"/home/login/a.csv": "a.csv", "/data/a.csv": "data/a.csv"},
        {"C:\\Users\\login\\parts\\*\\a.csv": "parts/*/a.csv", "/Users/login": "."},
        {"s3://bucket/team/a.csv": "a.csv", "file:///srv/b.csv": "b.csv", "dbfs:/x/c.csv": "c.csv"},
        {each: each for each in ("runs:/1/a/b.csv", "models:/fraud/3", "pandas.DataFrame", "in/a.csv")},
    ],
)
def test_a_place_keeps_only_what_tells_it_apart(names):
    assert without_folders(names) == names


def test_a_lone_pdf_verifies_and_finds_its_data_beside_it_or_by_name():
    (first := Path("first")).mkdir()
    patients().to_csv(first / "patients.csv", index=False)
    report = api.evaluate(first / "patients.csv", settings(report={"one_page": True}))
    whole = reportgen("verify", bundle := api.render(report, "report", formats="pdf"))
    (desk := Path("desk")).mkdir()
    pdf = shutil.copy(bundle / "report.pdf", desk / "lone.pdf")
    hashed = next(line for line in whole.said.splitlines() if line.startswith("SHA-256"))
    assert hashed in reportgen("verify", pdf).said
    lost = reportgen("verify", pdf, "--recompute")
    assert (lost.code, "--source" in lost.said) == (2, True)
    moved = (first / "patients.csv").rename("renamed.csv")
    for place in (pdf, bundle):
        assert "gives the same figures" in reportgen("verify", place, "--recompute", "--source", moved).said
    moved.rename(desk / "patients.csv")
    assert "gives the same figures" in reportgen("verify", pdf, "--recompute").said
    patients(seed=1).to_csv(desk / "patients.csv", index=False)
    changed = reportgen("verify", pdf, "--recompute")
    assert (changed.code, "the data has changed" in changed.said) == (1, True)


def test_a_lone_comparison_finds_each_of_its_tables():
    for name, power in (("a", 1), ("b", 2)):
        Path("first", name).mkdir(parents=True)
        patients().assign(p=lambda table, power=power: table.p**power).to_csv(
            f"first/{name}/run.csv", index=False
        )
    report = api.compare(["first/a/run.csv", "first/b/run.csv"], settings(report={"one_page": True}))
    shutil.copy(api.render(report, "report", formats="pdf") / "report.pdf", "first/lone.pdf")
    Path("first").rename("second")
    outcome = reportgen("verify", "second/lone.pdf", "--recompute")
    assert (outcome.code, "gives the same figures" in outcome.said) == (0, True), outcome.said


def test_a_missing_table_is_not_stood_in_for_by_another_of_its_name():
    for name, power in (("new", 1), ("old", 2)):
        Path("first", name).mkdir(parents=True)
        patients().assign(p=patients().p ** power).to_csv(f"first/{name}/p.csv", index=False)
    asked = settings(champion={"source": "first/old/p.csv", "score": "p"}, report={"one_page": True})
    bundle = api.render(api.evaluate("first/new/p.csv", asked), "report", formats="pdf")
    shutil.copy(bundle / "report.pdf", "lone.pdf")
    outcome = reportgen(
        "verify", "lone.pdf", "--recompute", "--source", shutil.copy("first/new/p.csv", "p.csv")
    )
    assert (outcome.code, "old/p.csv" in outcome.said) == (2, True)


def test_the_index_of_versions_quotes_no_error(folder_store):
    folder_store.logged()
    Path("s.yaml").write_text("data: {labels_from: planted/labels.csv}")
    outcome = reportgen("sync", folder_store.name, "-c", "s.yaml", "-o", "all")
    index = Path("all/index.html").read_text(encoding="utf-8")
    assert ("planted" in outcome.said, "No report" in index, "planted" in index) == (True, True, False)


@pytest.mark.parametrize(
    "private",
    [
        *(
            "https://wiki.example.com/a?b=1",
            "s3://bucket/train",
            "someone@example.com",
            "git@host:team/x.git",
        ),
        *("@someone", "/home/someone/x.csv", "~/data", "../x/y.csv", r"C:\Users\someone", r"\\share\x"),
        *("10.0.0.1:80", "wiki.example.com/page", "warehouse:5432", "sk-0a1b2c3d4e5f6a7b8c9d0e1f"),
    ],
)
def test_an_address_in_a_description_is_withheld(private):
    assert shown_prose(f"See {private}. Or ({private})，见{private}。") == "See ***. Or (***)，见***。"


@pytest.mark.parametrize("start", ["The password is", "Password:", "API key =", "token:", "密码：", "密码是"])
def test_a_secret_that_a_description_names_as_one_is_withheld(start):
    assert shown_prose(f"{start} hunter2. Each token is a word.") == f"{start} ***. Each token is a word."


def test_ordinary_words_are_not():
    text = "Recall@10 and/or f1@0.5, 24/7, at 10:30 on 2024/01/31, e.g. v1.2.3 of mean_spend_in_last_90_days."
    assert shown_prose(text) == text
    assert shown_name("NumberOfTimes90DaysLate, year:2020") == "NumberOfTimes90DaysLate, year:2020"
