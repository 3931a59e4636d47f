"""Runs that hold what training leaves behind, written file by file. No model in them can be loaded."""

import json
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

from mlflow.entities import Dataset, DatasetInput, InputTag, Metric, Param
from PIL import Image

import reportgen
from reportgen.rendering.renderer import Renderer
from tests.rendering.reading import text_of
from tests.tracking.registry import holdout


def model_files(inputs=(("age", "double"), ("region", "string")), xgboost="3.2.0", more_requirements=""):
    columns = [{"name": name, "type": kind} for name, kind in inputs]
    flavours = {
        "python_function": {"python_version": "3.11.7"},
        "xgboost": {"model_class": "xgboost.sklearn.XGBClassifier", "xgb_version": xgboost},
    }
    return {
        "MLmodel": json.dumps({"flavors": flavours, "signature": {"inputs": json.dumps(columns)}}),
        "requirements.txt": f"numpy==2.4.6\nxgboost=={xgboost}\n{more_requirements}",
        "model.pkl": "not a pickle",
    }


def under(folder, files):
    return {f"{folder}/{name}": content for name, content in files.items()}


def png():
    Image.new("RGB", (40, 30), "teal").save(content := BytesIO(), "PNG")
    return content.getvalue()


def upload(registry, owner, files):
    """Log files to a run or to a logged model."""
    with TemporaryDirectory() as scratch:
        for path, content in files.items():
            (file := Path(scratch, path)).parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content if isinstance(content, bytes) else content.encode())
        client = registry.client
        (client.log_model_artifacts if owner.startswith("m-") else client.log_artifacts)(owner, scratch)


def dataset(name, context, rows, digest, source=None):
    profile = json.dumps({"num_rows": rows, "num_elements": 2 * rows})
    logged = Dataset(name, digest, "local", json.dumps(source or {}), profile=profile)
    return DatasetInput(logged, [InputTag("mlflow.data.context", context)])


def trained(registry, files=None, parameters=None, histories=None, datasets=(), **options):
    """Return the id of a finished run with predictions. A history is a list with a value for each step."""
    run_id, table, client = registry.run(**options), holdout(), registry.client
    reportgen.log_predictions(table.y, table.p, ids=table.case, run_id=run_id)
    upload(registry, run_id, files or {})
    metrics = [
        Metric(key, value, 0, step)
        for key, values in (histories or {}).items()
        for step, value in enumerate(values)
    ]
    client.log_batch(run_id, metrics, [Param(*each) for each in (parameters or {}).items()])
    client.log_inputs(run_id, list(datasets))
    client.set_terminated(run_id)
    return run_id


def trial(registry, parent, parameters, metrics, status="FINISHED"):
    run_id = registry.run(tags={"mlflow.parentRunId": parent})
    logged = [Metric(key, value, 0, 0) for key, value in metrics.items()]
    registry.client.log_batch(run_id, logged, [Param(key, str(value)) for key, value in parameters.items()])
    registry.client.set_terminated(run_id, status)


def said(report, section="model"):
    return text_of(Renderer(report).html(), section)
