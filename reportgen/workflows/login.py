"""Who runs the command, as the environment tells it: a record, and no proof."""

import os
from contextlib import suppress
from getpass import getuser

# When a GitHub Actions job is run again, GITHUB_ACTOR is still whoever ran it first.
_LOGINS = ("GITHUB_TRIGGERING_ACTOR", "GITHUB_ACTOR", "GITLAB_USER_LOGIN", "MLFLOW_TRACKING_USERNAME")


def login() -> str:
    with suppress(KeyError, OSError):  # A container's user may have no name.
        return next(filter(None, map(os.environ.get, _LOGINS)), None) or getuser()
    return "unknown"
