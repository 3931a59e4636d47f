"""For each kind of model: compare the trials of a search, sign the best off, and recheck it on later data.

python examples/every_task/demo.py [FOLDER]

All data is synthetic. In the later rows one input slowly loses its meaning, and a tenth have no label yet.
"""

import argparse
import logging
import os
import sys
from datetime import date, timedelta
from itertools import product
from pathlib import Path
from tempfile import mkdtemp

# MLflow reads these when it is imported.
os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
os.environ["MLFLOW_DISABLE_AGENT_HINT"] = "true"

import mlflow
import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor

import reportgen

ROWS = 6_000
QUEUES, TOPICS = ["billing", "delivery", "returns"], ["price", "quality", "service"]
SEARCH = {"max_depth": (2, 8, 12), "n_estimators": (10, 40)}
SETTINGS = {
    "binary": {
        "model": {"name": "churn", "purpose": "Finds the customers who are about to leave."},
        "thresholds": {"call": {"capacity": 0.3}},
        "gates": {"finds_leavers": {"metric": "recall", "at_least": 0.7}},
        "report": {"per": {"cases": "customers", "positive": "leavers"}},
    },
    "multiclass": {
        "model": {"name": "routing", "purpose": "Sends each ticket to a queue."},
        "gates": {"routes_well": {"metric": "accuracy", "at_least": 0.6}},
        "report": {"per": {"cases": "tickets"}},
    },
    "regression": {
        "model": {"name": "arrival", "purpose": "Says how long a delivery will take."},
        "gates": {"close_enough": {"metric": "mae", "at_most": 3.5}},
        "report": {"per": {"cases": "deliveries", "unit": "minutes"}},
    },
    "multilabel": {
        "model": {"name": "topics", "purpose": "Tags each review with what it is about."},
        "gates": {"tags_well": {"metric": "f1_micro", "at_least": 0.7}},
        "report": {"per": {"cases": "reviews"}},
    },
}


def cases(task: str, seed: int, start: str, drift: float = 0.0) -> tuple[np.ndarray, object, pd.DataFrame]:
    """The inputs, the truth, and what else is known of each case."""
    random = np.random.default_rng(seed)
    causes, noise = random.normal(size=(2, ROWS, 3))
    late = np.linspace(0, 1, ROWS)
    inputs = causes.copy()
    inputs[:, 0] += drift * late * random.normal(1, 1, ROWS)
    signals = 2 * causes + noise
    truth = {
        "binary": (signals[:, 0] + causes[:, 1] > 1.7).astype(int),
        "multiclass": np.array(QUEUES)[signals.argmax(axis=1)],
        "regression": 40 + 3 * signals[:, 0] + 2 * causes[:, 1],
        "multilabel": pd.DataFrame(signals > 0.5, columns=TOPICS).astype(int),
    }[task]
    about = {
        "date": pd.Timestamp(start) + pd.to_timedelta((late * 180).astype(int), "D"),
        "channel": np.where(random.random(ROWS) < 0.3 + drift * late / 2, "app", "web"),
    }
    return inputs, truth, pd.DataFrame(about)


def log_answers(task: str, model, inputs: np.ndarray, truth, about: pd.DataFrame) -> None:
    known = {"task": task, "ids": np.arange(ROWS), "slices": about[["channel"]], "extra": about[["date"]]}
    if task == "regression":
        reportgen.log_predictions(truth, predicted=model.predict(inputs), **known)
    elif task == "multilabel":
        scores = np.column_stack([one[:, 1] for one in model.predict_proba(inputs)])
        reportgen.log_predictions(truth, scores, classes=TOPICS, **known)
    else:
        reportgen.log_predictions(truth, model.predict_proba(inputs), classes=model.classes_, **known)


def search(task: str) -> dict[str, object]:
    """Each trial is a run within the search's run. Returns the models by name."""
    kind = ExtraTreesRegressor if task == "regression" else ExtraTreesClassifier
    train, test, models = cases(task, 0, "2025-01-01"), cases(task, 1, "2025-07-01"), {}
    with mlflow.start_run(run_name="search"):
        for number, values in enumerate(product(*SEARCH.values()), 1):
            parameters, name = dict(zip(SEARCH, values, strict=True)), f"trial {number}"
            models[name] = kind(**parameters, random_state=0).fit(*train[:2])
            with mlflow.start_run(run_name=name, nested=True):
                mlflow.log_params(parameters)
                log_answers(task, models[name], *test)
        with mlflow.start_run(run_name="last year's notebook", nested=True):
            mlflow.log_metric("training_score", 0.99)
    return models


def in_production(task: str, model, file: Path) -> Path:
    """The model's answers in the half year after, as a file in which some labels are still missing."""
    with mlflow.start_run(run_name="production") as run:
        log_answers(task, model, *cases(task, 2, "2026-01-01", drift=1.0))
    logged = f"runs:/{run.info.run_id}/reportgen-predictions/test.parquet"
    table = pd.read_parquet(mlflow.artifacts.download_artifacts(logged, dst_path=str(file.parent)))
    pending = np.random.default_rng(3).random(ROWS) < 0.1
    table.assign(label=table.label.where(~pending)).to_parquet(file)
    return file


def lifecycle(task: str, folder: Path) -> None:
    settings, client = SETTINGS[task] | {"data": {"date": "date"}}, mlflow.MlflowClient()
    name = settings["model"]["name"]
    mlflow.set_experiment(experiment_id=client.create_experiment(name, (folder / "artifacts").as_uri()))
    models = search(task)

    comparison = reportgen.compare(experiment=name, settings=settings)
    reportgen.attach(reportgen.render(comparison, folder / task / "comparison"))
    best = comparison.ranking.runs[0]

    client.create_registered_model(name)
    run_id, version = best.source.removeprefix("runs:/"), f"models:/{name}/1"
    client.create_model_version(name, f"{client.get_run(run_id).info.artifact_uri}/model", run_id)
    report = reportgen.evaluate(version, settings)
    reportgen.attach(reportgen.render(report, folder / task / "report", formats="html"))
    terms = {"conditions": ["Check it again on new data."], "review_by": date.today() + timedelta(days=365)}
    reportgen.signoff(version, by="Demo reviewer", role="Risk", decision="approve", **terms)

    recheck = reportgen.recheck(
        version, in_production(task, models[best.name], folder / task / "later.parquet")
    )
    reportgen.attach(reportgen.render(recheck, folder / task / "recheck"))
    (status,) = reportgen.status(version)
    print(f"\n{task}: the leaders are {', '.join(comparison.leaders)}.")
    print(f"  {version} is {status.signoff}, and its recheck is {status.recheck}.")
    print(*(f"  {folder / task / part / 'report.pdf'}" for part in ("comparison", "recheck")), sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description="Compare and recheck a model of each kind.")
    parser.add_argument("folder", nargs="?", type=Path, help="A new folder. Unset: one under build/.")
    if (folder := parser.parse_args().folder) is None:
        Path("build").mkdir(exist_ok=True)
        folder = Path(mkdtemp(prefix="every-task-", dir="build"))
    (folder := folder.resolve()).mkdir(parents=True, exist_ok=True)
    logging.getLogger("mlflow").setLevel(logging.ERROR)
    mlflow.set_tracking_uri(f"sqlite:///{folder / 'mlflow.db'}")
    for task in SETTINGS:
        lifecycle(task, folder)


if __name__ == "__main__":
    try:
        main()
    except reportgen.ReportgenError as error:
        sys.exit(str(error))
