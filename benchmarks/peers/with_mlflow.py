"""MLflow's evaluator at each threshold: with_mlflow.py PARQUET THRESHOLD... It writes no document."""

import sys

import mlflow
import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin


class StoredScores(ClassifierMixin, BaseEstimator):
    """The evaluator draws curves only for a model, so the scores are dressed up as one."""

    classes_ = np.arange(2)

    def __init__(self, threshold=0.5):
        self.threshold = threshold

    def predict_proba(self, table):
        score = np.asarray(table)[:, 0]
        return np.column_stack([1 - score, score])

    def predict(self, table):
        return (np.asarray(table)[:, 0] >= self.threshold).astype(int)


def main(path, first, *others):
    table = pd.read_parquet(path, columns=["score", "label"])
    mlflow.set_tracking_uri("sqlite:///peer.db")
    task = {"targets": "label", "model_type": "classifier", "evaluators": "default"}
    with mlflow.start_run():
        model = mlflow.sklearn.log_model(
            StoredScores(float(first)), name="model", pip_requirements=[], serialization_format="cloudpickle"
        )
        mlflow.models.evaluate(
            model.model_uri, table, evaluator_config={"log_model_explainability": False}, **task
        )
    for threshold in map(float, others):
        with mlflow.start_run():
            flagged = table.assign(flagged=(table["score"] >= threshold).astype(int))
            mlflow.models.evaluate(data=flagged, predictions="flagged", **task)


if __name__ == "__main__":
    main(*sys.argv[1:])
