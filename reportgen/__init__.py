"""Sign-off reports for models: predictions in, HTML and PDF out, attached to the MLflow run.

    report = reportgen.evaluate("predictions.csv", label="y", score="p")
    folder = reportgen.render(report, "report")
    reportgen.attach(folder, "models:/fraud/7")
    reportgen.send(folder, to="risk@example.com")
    reportgen.signoff("models:/fraud/7", by="Your name", role="Risk", decision="approve")
    reportgen.promote("models:/fraud/7")

The names in `__all__` are the public API. Every module is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from reportgen.errors import ReportgenError

if TYPE_CHECKING:
    from reportgen.api import (
        Report,
        attach,
        compare,
        evaluate,
        plan,
        policy,
        promote,
        recheck,
        render,
        send,
        signoff,
        status,
    )
    from reportgen.tracking.predictions.log_predictions import log_predictions

__all__ = [
    "Report",
    "ReportgenError",
    "attach",
    "compare",
    "evaluate",
    "log_predictions",
    "plan",
    "policy",
    "promote",
    "recheck",
    "render",
    "send",
    "signoff",
    "status",
]

_HOMES = {"log_predictions": "tracking.predictions.log_predictions"}


def __getattr__(name: str) -> object:
    """Import each public name on its first use, so that importing the package itself is quick."""
    if name not in __all__:
        raise AttributeError(f"module 'reportgen' has no attribute {name!r}")
    return getattr(import_module(f"reportgen.{_HOMES.get(name, 'api')}"), name)


def __dir__() -> list[str]:
    return __all__
