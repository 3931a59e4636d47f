import gc
import os

import pytest
from hypothesis import HealthCheck, Phase, settings

pytest_plugins = ["tests.bundles", "tests.chromium", "tests.mail.mailbox", "tests.tracking.stores"]
os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
# The workers already keep every core busy, so numpy's idle threads would only compete with them.
os.environ["OPENBLAS_NUM_THREADS"] = "1"

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    # Most examples are seeds, which shrinking cannot make any clearer.
    phases=[Phase.explicit, Phase.generate],
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_collection_finish():
    """Keep the garbage collector from searching the imported libraries again and again."""
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    monkeypatch.delenv("MLFLOW_REGISTRY_URI", raising=False)
