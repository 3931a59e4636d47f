"""Runs, models and versions, made as a team makes them."""

import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from mlflow import MlflowClient

import reportgen
from reportgen.tracking.connection import connect
from reportgen.tracking.registry import read_tags


def holdout(skill=2.0, seed=0, rows=400):
    """Return synthetic predictions. The cases depend only on the seed, and the scores also on the skill."""
    random = np.random.default_rng(seed)
    y = (random.random(rows) < 0.3).astype(int)
    p = 1 / (1 + np.exp(1 - skill * y - random.normal(size=rows)))
    cases = [f"{seed}{row:04}" for row in range(rows)]
    return pd.DataFrame({"case": cases, "y": y, "p": p, "region": random.choice(["NO", "SE"], rows)})


def auc(results):
    return results.overall["roc_auc"].value


@dataclass(frozen=True)
class Registry:
    """One experiment and one registered model."""

    uri: str
    client: MlflowClient
    experiment: str
    name: str

    def run(self, files=None, **options):
        run_id = self.client.create_run(self.experiment, **options).info.run_id
        with TemporaryDirectory() as scratch:
            for path, content in (files or {}).items():
                folder, _slash, name = path.rpartition("/")
                text = content if isinstance(content, str) else content.to_csv(index=False)
                (Path(scratch) / name).write_text(text)
                self.client.log_artifact(run_id, str(Path(scratch) / name), folder or None)
        return run_id

    def register(self, run_id, source=None, **options):
        source = source or f"{self.client.get_run(run_id).info.artifact_uri}/model"
        model_id = source.removeprefix("models:/") if source.startswith("models:/m-") else None
        version = self.client.create_model_version(self.name, source, run_id, model_id=model_id, **options)
        return f"models:/{self.name}/{version.version}"

    def logged(self, table=None, **options):
        """Register a version whose run holds the table through `log_predictions`, and return its URI."""
        table = holdout() if table is None else table
        run_id = self.run()
        reportgen.log_predictions(table.y, table.p, ids=table.case, run_id=run_id)
        self.client.set_terminated(run_id)
        return self.register(run_id, **options)

    def model_in(self, run_id, name=None):
        """Log a model without files in the run, and return its URI."""
        from mlflow.entities import LoggedModelOutput

        model = self.client.create_logged_model(self.experiment, name, source_run_id=run_id)
        self.client.log_outputs(run_id, [LoggedModelOutput(model.model_id, 0)])
        return model.model_uri

    def alias(self, alias, number):
        self.client.set_registered_model_alias(self.name, alias, str(number))
        return f"models:/{self.name}@{alias}"

    def version(self, number=1):
        return self.client.get_model_version(self.name, str(number))

    def tags(self, number=1):
        """Return a version's tags under their usual keys, with dots."""
        with connect(self.uri) as client:
            return read_tags(client, client.get_model_version(self.name, str(number)).tags)

    def files(self, run_id, folder="reportgen"):
        """Return the content of each file attached to the run, by path."""
        with TemporaryDirectory() as scratch:
            root = Path(self.client.download_artifacts(run_id, folder, scratch))
            return {
                path.relative_to(root).as_posix(): path.read_bytes()
                for path in root.rglob("*")
                if path.is_file()
            }

    def purge(self, run_id):
        """Delete a run and its files for good."""
        self.client.delete_run(run_id)
        stores = [f"--backend-store-uri={self.uri}", f"--tracking-uri={self.uri}"]
        subprocess.run([sys.executable, "-m", "mlflow", "gc", *stores, f"--run-ids={run_id}"], check=True)

    def own_runs(self):
        """Return the ids of the runs that keep the model's policy and records."""
        tags = self.client.get_registered_model(self.name).tags
        return [run_id for key, run_id in sorted(tags.items()) if key.startswith("reportgen.records.")]

    def records(self, kind, number=1):
        """Return a version's records of one kind, oldest first."""
        files = {
            name: each
            for run_id in self.own_runs()
            for name, each in self.files(run_id, "reportgen/records").items()
        }
        return [
            json.loads(files[name])
            for name in sorted(files)
            if name.startswith(f"v{number}t") and f"_{kind}" in name
        ]

    def state(self, number=1):
        """Return a snapshot of everything that attaching could change."""
        version = self.version(number)
        run = self.client.get_run(version.run_id)
        history = {key: len(self.client.get_metric_history(version.run_id, key)) for key in run.data.metrics}
        files = [self.files(run_id) for run_id in (version.run_id, *self.own_runs())]
        return files, run.data.tags, history, version.tags, version.description
