"""The account of a model: what is read from MLflow, what a document says of it, and what that costs."""

import json
from io import BytesIO
from math import inf, nan
from pathlib import Path

import pytest
from pypdf import PdfReader

import reportgen as api
from reportgen.bundle.folder import open_bundle
from reportgen.errors import DeliveryError
from reportgen.rendering.fonts import FONT_PATHS
from reportgen.rendering.mail_body import mail_body
from reportgen.rendering.pdf_printer import Printer
from reportgen.rendering.renderer import Renderer
from reportgen.tracking import mlflow_internals
from reportgen.tracking.account import trials
from reportgen.tracking.account.read_account import with_account
from tests.command.running import reportgen
from tests.disclosure.clinic import all_said
from tests.rendering.reading import sections_in, with_settings
from tests.tracking.servers import serving
from tests.tracking.stand_ins import refusal
from tests.tracking.trained import dataset, model_files, png, said, trained, trial, under, upload
from tests.workflows import team

pytestmark = pytest.mark.xdist_group("mlflow")

COMMIT = "mlflow.source.git.commit"
MODEL = under("model", model_files())
IMPORTANCES = "feature_importance.json"
FALLING = [0.9, 0.5, 0.3, 0.2]


def report_on(registry, **logged):
    return api.evaluate(f"runs:/{trained(registry, **logged)}")


def test_a_model_is_described_however_it_was_logged_and_named(store):
    in_run, with_logged_model = trained(store, MODEL), trained(store)
    logged = store.model_in(with_logged_model, "model")
    upload(store, logged.removeprefix("models:/"), model_files())
    uris = [f"runs:/{in_run}", store.register(in_run), f"runs:/{with_logged_model}", logged]
    uris += [store.register(with_logged_model, logged)]
    other = trained(store, MODEL)
    uris += [store.register(other, f"runs:/{other}/model")]
    reports = [api.evaluate(uri) for uri in uris]
    assert [each.account.build.estimator for each in reports] == ["XGBClassifier"] * len(uris)
    text = said(reports[-1])
    assert "XGBClassifier (XGBoost) Inputs Numbers (1): age Text (1): region" in text
    assert "XGBoost 3.2.0, Python 3.11.7, NumPy 2.4.6" in text


def test_a_run_with_nothing_to_tell_gets_no_section_and_one_with_two_models_names_neither(folder_store):
    assert "model" not in sections_in(Renderer(report_on(folder_store)).html())
    report = report_on(folder_store, files=MODEL | under("second", model_files()), parameters={"depth": "6"})
    assert (report.account.build.flavour, "may be about another" in said(report)) == ("", True)


def test_the_purpose_is_the_registry_s_in_plain_words_unless_the_settings_state_one(folder_store):
    markdown = (
        "# Fraud\n\n🚀 Flags **card** ~~cash~~ [fraud](https://example.com/x). Ask a@example.com.\n\n"
        "| a |\n|---|\n| cell |\n\n<script>alert(1)</script>\n\n- Not for `loans`"
    )
    folder_store.client.update_registered_model(folder_store.name, markdown)
    uri = folder_store.register(trained(folder_store), description="Has _more_ trees.")
    report = api.evaluate(uri)
    assert "Flags card fraud. Not assessed." in said(report, "decision")
    assert "Flags card fraud." in mail_body(report).text
    assert "Flags card fraud. Ask ***. Not for loans This version Has more trees. Trained" in said(report)
    assert "card" not in said(api.evaluate(uri, {"model": {"purpose": "Its own."}}), "decision")
    folder_store.client.update_registered_model(folder_store.name, "")
    assert "Has more trees." in said(api.evaluate(uri), "decision")


def test_what_changed_since_the_champion_comes_first(folder_store):
    shared = {"subsample": "0.8", "gamma": "None"}
    old = trained(
        folder_store,
        under("model", model_files([("age", "long"), ("income", "double")], "2.1.0")),
        shared | {"max_depth": "3", "reg_lambda": "1", "n_jobs": "1", "colour": "red", "solver": "a b c"},
        datasets=[dataset("spring", "train", 900, "aaaa")],
        tags={COMMIT: "1" * 40},
    )
    new = trained(
        folder_store,
        MODEL,
        shared | {"max_depth": "6", "reg_lambda": "1.0", "n_jobs": "8", "colour": "blue", "solver": "saga"},
        datasets=[dataset("summer", "train", 1200, "bbbb")],
        tags={COMMIT: "2" * 40},
    )
    champion, uri = folder_store.register(old), folder_store.register(new)
    report = api.evaluate(uri, champion=champion)
    text = said(report, "model_changes")
    assert "The same: the kind of model." in text
    assert text.partition("v1) ")[2] == (
        "Inputs 2 Added (1): region. Dropped (1): income. Of another type (1): age. 2 "
        "Training data 1,200 rows, 2 columns summer, digest bbbb 900 rows, 2 columns spring, digest aaaa "
        "Parameter max_depth 6 3 XGBoost 3.2.0 2.1.0 Git commit 222222222222 111111111111 "
        "Parameters that differ but might be private: 2."
    )
    assert [*Renderer(report).document.sections][:2] == ["model_changes", "model"]
    assert "model" in sections_in(Renderer(report.model_copy(update={"account": None})).html())

    bare = folder_store.register(trained(folder_store, tags={COMMIT: "2" * 40}))
    text = said(api.evaluate(uri, champion=bare), "model_changes")
    assert "Nothing that is known for both models differs. The same: the commit. Not known for both" in text
    assert api.evaluate(uri, champion=f"runs:/{new}").account.champion is None


def test_nothing_private_in_the_account_reaches_a_document(folder_store):
    requirements = "--index-url https://planted@example.com\nown @ file:///home/planted/own\n-e ./planted"
    logged = {
        "files": under("model", model_files([("planted@example.com", "long")], "3.2.0", requirements))
        | {IMPORTANCES: json.dumps({"mail=planted@example.com": 1})},
        "datasets": [
            dataset("/home/planted/a.csv", "train", 50, "a", {"uri": "s3://planted/x/b.csv?sig=planted"}),
            dataset("planted@example.com", "eval", 7, "b", {"sql": "select planted"}),
            dataset("c", "eval", 60, "c", {"url": "https://planted.example.com", "tags": {"u": "planted"}}),
        ],
    }
    runs = [trained(folder_store, parameters={"note": f"planted {n}"}, **logged) for n in range(2)]
    for depth in (1, 2):
        tried = {"depth": depth, "colour": f"planted {depth}", "api_key": f"hunter{depth}"}
        trial(folder_store, runs[1], tried, {"auc": depth / 3})
    description = "By @planted at /srv/planted/x, with password=hunter2 on planted.example.com."
    champion, uri = (folder_store.register(run_id, description=description) for run_id in runs)
    report = api.evaluate(uri, champion=champion)
    assert ("planted" in all_said(report), "hunter" in report.model_dump_json()) == (False, False)
    assert "a.csv · b.csv 50 rows, 2 columns Evaluation c 60 rows, 2 columns Evaluation *** –" in said(report)
    assert "planted 2" in said(api.evaluate(uri, {"report": {"params": ["colour"]}}))


@pytest.mark.parametrize(
    ("histories", "title"),
    [
        (
            {"loss": FALLING, "val_loss": [0.9, 0.6, 0.7, 0.8], "lr": FALLING, "system/loss": FALLING},
            "Validation data: loss was best at step 1 (0.6), and ended at 0.8",
        ),
        ({"train/auc": FALLING[::-1]}, "Training data: auc ended at its best, 0.9"),
        ({"validation_0-rmse": FALLING}, "“validation_0”: rmse ended at its best, 0.2"),
        ({"train_own": [1, 1, 1], "val_own": [1, 2, 3]}, "Validation data: own went from 1 to 3"),
        ({"loss": [-1e99, inf, 1e99, 0, nan]}, "loss had no value at the last step"),
        ({"loss": [1e15, 1e15 + 0.125, 1e15]}, "loss ended at its best"),
        ({"val_loss": [1] * 333 + [0.25] + [1] * 400}, "was best at step 333 (0.25), and ended at 1"),
    ],
)
def test_a_learning_curve_says_how_training_went(store, histories, title):
    report = report_on(store, histories=histories)
    assert (len(report.account.curves), title in said(report)) == (1, True), said(report)


@pytest.mark.parametrize(
    ("name", "content", "title"),
    [
        ("importances.csv", ",feature,importance\n0,a,1\n1,b,3\n", "“b” matters most, with 75%"),
        ("importances.csv", "feature,importance_rank,gain\na,2,1\nb,1,3\n", "“b” matters most, with 75%"),
        ("plots/FeatureImportance.csv", ",0\na,3\nb,1\n", "“a” matters most, with 75%"),
        (IMPORTANCES, '{"columns": ["name", "gain"], "data": [["a", 1], ["b", 1]]}', "No one input leads"),
        (IMPORTANCES, '{"\\ud800<b>": 0.5, "b": -0.1}', "“?<b>” has the largest importance by size, 0.5"),
    ],
)
def test_importances_become_a_chart(folder_store, name, content, title):
    assert title in said(report_on(folder_store, files={name: content}))


def test_only_figures_whose_names_speak_of_the_whole_model_are_shown(folder_store):
    shown = ["model_explanations_shap/summary_bar_plot.png", "importance.png", "plots/partial_dependence.png"]
    others = [
        "training_roc_curve.png",
        "shap_waterfall.png",
        "plots/local_importance.png",
        "importance/17.png",
    ]
    others += ["shap_dependence.png", "importance_customer_17.png", "summary.png", "param_importances.png"]
    tables = ["importance_weights.json", "hyperparameter_importance.json", "importance_rank.json"]
    files = dict.fromkeys([*shown, *others], png()) | dict.fromkeys(tables, '{"a": 2}')
    report = report_on(folder_store, files=files)
    assert [each.file for each in report.account.pictures] == [path.split("/")[-1] for path in shown]
    assert (report.account.importances, Renderer(report).html().count('class="picture"')) == (None, 3)


@pytest.mark.parametrize(
    ("files", "unread"),
    [
        ({"model/MLmodel": "flavors: !!python/object/apply:os.getcwd []"}, "model"),
        ({"model/MLmodel": MODEL["model/MLmodel"] + " " * 1_000_000}, "model"),
        ({IMPORTANCES: b"\xff["}, "importances"),
        ({IMPORTANCES: '{"a": NaN}'}, "importances"),
        ({"importance.csv": "customer,importance\n17,1\n"}, "importances"),
        ({"importance.csv": "feature,rank\na,1\nb,2\n"}, "importances"),
        ({"importance.png": "<svg/>"}, "pictures"),
        ({"importance.png": png() + bytes(2_000_000)}, "pictures"),
        ({"cv_results.csv": "params,mean_test_score\n{},high\n"}, "trials"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_odd_or_huge_file_is_named_and_stops_nothing(folder_store, files, unread):
    run_id = trained(folder_store, files, {"max_depth": "6"})
    report = api.evaluate(f"runs:/{run_id}")
    assert report.account.unread == (unread,)
    assert "max_depth 6 Left out, as it could not be read or is too large" in said(report)


def test_child_runs_are_ranked_as_trials_unless_they_are_folds(folder_store, monkeypatch):
    tuned, folded = trained(folder_store), trained(folder_store)
    for depth, loss in [(1, 0.2), (2, nan), (3, 0.4), (4, 0.1), (5, 0.5), (6, 0.6)]:
        logged = {"val_loss": loss, "train_auc": depth, "seconds": depth}
        trial(
            folder_store, tuned, {"depth": depth, "eta": 0.1}, logged, "FAILED" if depth == 4 else "FINISHED"
        )
    for fold in range(2):
        trial(folder_store, folded, {"depth": 3, "fold": fold}, {"val_loss": fold})
    text = said(api.evaluate(f"runs:/{tuned}"))
    assert "6 settings were tried, and the best scored 0.2 Rank depth val_loss 1 1 0.2 2 3 0.4 3 5" in text
    assert api.evaluate(f"runs:/{folded}").account.tuning is None
    monkeypatch.setattr(trials, "PAGE_SIZE", 3)
    assert "At least 3 settings were tried, and the best scored 0.2" in said(api.evaluate(f"runs:/{tuned}"))


def test_a_later_description_or_file_makes_no_new_report_and_no_mismatch(folder_store, monkeypatch):
    team.without_printing(monkeypatch)
    run_id = trained(folder_store, MODEL, histories={"loss": FALLING})
    uri = folder_store.register(run_id, description="As it was.")
    first, before = team.reported(uri), folder_store.state()
    assert (team.reported(uri), folder_store.state()) == (first, before)

    folder_store.client.update_model_version(folder_store.name, "1", "Edited.")
    upload(folder_store, run_id, {IMPORTANCES: '{"age": 1}', "importance.png": png()})
    assert "already attached" in reportgen("sync", folder_store.name, "-c", team.settings_file()).said
    assert reportgen("verify", uri, "--recompute").code == 0
    assert team.sign(uri, "Owner").code == 0
    assert team.reported(uri) == first
    assert team.sign(uri, "Risk").code == 0
    signed = open_bundle(api.render(uri, "signed", formats="json")).report
    assert (signed.account.version_description, signed.account.importances) == (("As it was.",), None)
    monkeypatch.undo()
    assert "As it was." in said(signed, "decision")


def test_the_requests_are_few_and_do_not_grow_with_the_run(server, behind, monkeypatch):
    asked = []

    def counting(request, onward):
        asked.append(request.path)
        return onward(request)

    def cost(size):
        files = {f"plots{n}/pdp{n}.png": png() for n in range(size)} | {IMPORTANCES: '{"age": 1}'}
        names = [
            f"{part}_{n}-{key}" for key in ("loss", "auc", "f1") for part in ("train", "val") for n in (0, 1)
        ]
        histories = {name: range(size * 2) for name in names}
        run_id = trained(server, MODEL | files, histories=histories)
        for n in range(size // 2):
            trial(server, run_id, {"depth": n}, {"auc": n})
        report = api.evaluate(server.register(run_id), champion=champion)
        asked.clear()
        account = with_account(report, None).account
        assert (account.unread, len(account.pictures), account.tuning.best[0].score) == ((), 4, size // 2 - 1)
        assert [(one.steps[-1], one.is_sampled) for one in account.curves[0].series] == [
            (size * 2 - 1, True)
        ] * 3
        assert [path for path in asked if path.endswith(".pkl")] == []
        return len(asked)

    monkeypatch.setattr(mlflow_internals, "_LONGEST_HISTORY", 4)
    monkeypatch.setattr(trials, "PAGE_SIZE", 2)
    champion = server.register(trained(server, MODEL))
    behind(counting)
    assert cost(8) == cost(16) <= 50


def test_a_refused_request_stops_nothing(server, behind):
    def refusing(request, onward):
        is_refused = "get-history" in request.path
        return refusal(403, "PERMISSION_DENIED", "No.") if is_refused else onward(request)

    behind(refusing)
    account = report_on(server, files=MODEL, histories={"loss": FALLING}).account
    assert (account.unread, account.build.flavour) == (("curves",), "xgboost")


def test_a_server_that_only_a_version_s_source_names_is_not_contacted(folder_store):
    asked = []
    with serving(lambda *request: asked.append(request) or (404, b"")) as address:
        source = f"http://{address}/api/2.0/mlflow-artifacts/artifacts/model"
        report = api.evaluate(folder_store.register(trained(folder_store), source))
    assert (report.account.unread, asked) == (("model",), [])


def test_a_figure_that_a_section_names_is_shown_once(folder_store):
    uri = f"runs:/{trained(folder_store, {'shap/summary.png': png()})}"
    report = api.evaluate(uri, {"report": {"sections": [{"title": "Drivers", "figures": "shap/*.png"}]}})
    assert Renderer(report).html().count(api.evaluate(uri).account.pictures[0].picture.base64) == 1


def test_what_is_omitted_of_the_account_is_not_embedded_either(folder_store):
    def version(mark, depth):
        files = under("model", model_files([(f"{mark}_input", "long")]))
        files |= {IMPORTANCES: json.dumps({f"{mark}_driver": 1})}
        run_id = trained(folder_store, files, {f"{mark}_depth": depth}, {f"{mark}_loss": FALLING})
        return folder_store.register(run_id, description=f"The {mark}_purpose.")

    champion, uri = version("old", "3"), version("new", "6")
    report = api.evaluate(uri, champion=champion)
    marks = {"new_input", "new_driver", "new_depth", "new_purpose", "old_input", "old_depth", '"steps"'}
    for omit, gone in [
        ((), set()),
        (("model",), marks),
        (("model_changes",), {"old_input", "old_depth"}),
        (("importances", "learning_curve"), {"new_driver", '"steps"'}),
    ]:
        text = all_said(with_settings(report, omit=omit))
        assert {mark for mark in marks if mark not in text} == gone
        assert ("chose to leave some sections" in text) == bool(omit)


def test_text_from_mlflow_that_no_font_has_leaves_a_gap_and_the_team_s_own_stops_the_pdf(
    folder_store, monkeypatch
):
    fonts = f"<dir>{FONT_PATHS['normal'].parent}</dir><cachedir>{Path.cwd()}</cachedir>"
    Path("fonts.conf").write_text(f"<fontconfig>{fonts}</fontconfig>")
    monkeypatch.setenv("FONTCONFIG_FILE", str(Path("fonts.conf").absolute()))
    files = under("model", model_files([("年龄", "long"), ("आयु", "long")]))
    run_id = trained(folder_store, files | {IMPORTANCES: '{"年龄": 1}'}, run_name="ทดสอบ")
    uri = folder_store.register(run_id, description="Flags ตรวจจับ การฉ้อโกง fraud.")
    report = api.evaluate(uri, {"report": {"omit": ["errors", "thresholds", "calibration", "further"]}})
    with Printer() as printer:
        pdf = PdfReader(BytesIO(Renderer(report).print_with(printer, b"{}").result()))
        text = " ".join(" ".join(page.extract_text() for page in pdf.pages).split())
        assert ("Flags […] fraud." in text, "no installed font can print" in text) == (True, True)
        assert "年龄" in pdf.attachments["report.json"][0].decode()
        titled = with_settings(report, title="年龄", one_page=True)
        with pytest.raises(DeliveryError, match=r'has "年", "龄", so .* fonts-noto-cjk'):
            Renderer(titled).print_with(printer, b"{}").result()
