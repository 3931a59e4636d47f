"""Train and register two models, set a policy, report on the second, sign it off and promote it.

python examples/breast_cancer/demo.py [FOLDER]
"""

import argparse
import logging
import os
import shlex
import sys
from datetime import date, timedelta
from pathlib import Path

# MLflow reads these when it is imported.
os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
os.environ["MLFLOW_DISABLE_AGENT_HINT"] = "true"

import mlflow
import pandas as pd
import sklearn
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import reportgen

NAME = "breast-cancer"
SETTINGS = Path(__file__).with_name("settings.yaml")


def train_and_register(run_name: str, features: list[str]) -> str:
    """A training script as a team would have it. One line is for reportgen."""
    cancer = load_breast_cancer(as_frame=True)
    diagnosis = pd.Series(cancer.target_names[cancer.target])
    train, holdout = train_test_split(cancer.data, test_size=0.5, stratify=diagnosis, random_state=0)
    model = make_pipeline(StandardScaler(), LogisticRegression())

    with mlflow.start_run(run_name=run_name):
        model.fit(train[features], diagnosis[train.index])
        # The inputs are standardised, so the sizes of their coefficients can be compared.
        sizes = dict(zip(features, abs(model[-1].coef_[0]), strict=True))
        mlflow.log_dict(sizes, "feature_importance_coefficient.json")
        logged = mlflow.sklearn.log_model(
            model,
            name="model",
            signature=mlflow.models.infer_signature(train[features]),
            pip_requirements=[f"scikit-learn=={sklearn.__version__}"],
        )
        reportgen.log_predictions(
            diagnosis[holdout.index],
            model.predict_proba(holdout[features]),
            classes=model.classes_,
            positive="malignant",
            ids=holdout.index,
            slices=holdout[["mean radius"]],
        )
    client, description = mlflow.MlflowClient(), f"A logistic regression on {run_name}."
    return client.create_model_version(NAME, logged.model_uri, logged.run_id, description=description).version


def register_both(folder: Path) -> None:
    """A version that an earlier run of the demo trained is kept. The first starts as the champion."""
    client = mlflow.MlflowClient()
    if client.get_experiment_by_name(NAME) is None:
        client.create_experiment(NAME, (folder / "artifacts").as_uri())
    mlflow.set_experiment(NAME)
    mlflow.sklearn.autolog(log_models=False, log_post_training_metrics=False, silent=True)
    if not client.search_registered_models(f"name = '{NAME}'"):
        client.create_registered_model(NAME)
    models = {
        "size and texture": ["mean radius", "mean texture"],
        "all measurements": list(load_breast_cancer().feature_names),
    }
    registered = len(client.search_model_versions(f"name = '{NAME}'"))
    for run_name, features in list(models.items())[registered:]:
        print(f"Registered version {train_and_register(run_name, features)}: {run_name}.")
    client.set_registered_model_alias(NAME, "champion", "1")


def sign_off(version: str, report_id: str) -> None:
    """Each signer would do this from their own machine, after reading the report."""
    try:
        reportgen.promote(version, dry_run=True)
    except reportgen.ReportgenError as refusal:
        print(f"\nBefore sign-off, {refusal}")
    else:
        return  # An earlier run of the demo has signed it.
    answer = {"decision": "approve", "report_id": report_id}
    reportgen.signoff(version, by="Demo owner", role="Model owner", **answer)
    state = reportgen.signoff(
        version,
        by="Demo reviewer",
        role="Clinical reviewer",
        conditions=["For demonstration only, never for patients."],
        review_by=date.today() + timedelta(days=180),
        **answer,
    )
    print(f"After both have signed, it is {state}.")


def main() -> None:
    parser = argparse.ArgumentParser(description="Run the breast-cancer demo.")
    parser.add_argument("folder", nargs="?", type=Path, default=Path("build/demo"))
    folder = parser.parse_args().folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    store = f"sqlite:///{folder / 'mlflow.db'}"
    logging.getLogger("mlflow").setLevel(logging.ERROR)
    mlflow.set_tracking_uri(store)
    mlflow.set_registry_uri(store)
    register_both(folder)
    # From here on, the model's policy says how each version is judged and who signs.
    reportgen.policy(NAME, SETTINGS, reason="The criteria and signers of the demo")

    version = f"models:/{NAME}/2"
    report = reportgen.evaluate(version)
    place = reportgen.attach(reportgen.render(report, folder / "report"))
    print(f"\nVerdict:   {report.verdict}\nAttached:  {place}")

    sign_off(version, report.id)
    promotion = reportgen.promote(version)
    print(f"Version {promotion.version} is the {promotion.alias}, in place of version {promotion.replaced}.")

    signed = reportgen.render(version, folder / "signed" / report.id)
    ui = [str(Path(sys.executable).with_name("mlflow")), "ui", "--backend-store-uri", store]
    print(f"\nPDF:       {signed / 'report-signed.pdf'}")
    print(f"HTML:      {signed / 'report.html'}")
    print(f"\nTo see it in MLflow, run\n  {shlex.join(ui)}")
    print(f"and open http://127.0.0.1:5000/#/models/{NAME}/versions/2")


if __name__ == "__main__":
    try:
        main()
    except reportgen.ReportgenError as error:
        sys.exit(str(error))
