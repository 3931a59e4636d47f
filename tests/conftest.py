import os

from hypothesis import HealthCheck, Phase, settings

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"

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
