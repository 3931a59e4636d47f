"""When a report is made, and by which software."""

import os
import platform
import time
from datetime import UTC, datetime
from importlib.metadata import version

import numpy as np


def created_now() -> datetime:
    return datetime.fromtimestamp(int(os.environ.get("SOURCE_DATE_EPOCH") or time.time()), UTC)


def software_versions() -> dict[str, str]:
    return {"reportgen": version("reportgen"), "python": platform.python_version(), "numpy": np.__version__}
