"""Verify and read the signed events that MLflow's registry sends to the webhook."""

import hmac
from base64 import b64encode
from collections.abc import Mapping
from time import time
from typing import Any

from pydantic import BaseModel

SECRET_VARIABLE = "REPORTGEN_WEBHOOK_SECRET"
_TOLERANCE_SECONDS = 300


class _Event(BaseModel):
    entity: str
    action: str
    data: dict[str, Any]


class _Version(BaseModel, coerce_numbers_to_str=True):
    name: str
    version: str


def signature_fault(secret: str, headers: Mapping[str, str], body: bytes) -> str | None:
    """Return why the event cannot be trusted as MLflow's, or None if it can. MLflow logs this reply."""
    delivery, moment = headers.get("x-mlflow-delivery-id", ""), headers.get("x-mlflow-timestamp", "")
    signature = hmac.digest(secret.encode(), f"{delivery}.{moment}.".encode() + body, "sha256")
    if not hmac.compare_digest(b"v1," + b64encode(signature), headers.get("x-mlflow-signature", "").encode()):
        return (
            f"The signature is missing or wrong. Register the webhook with the secret in {SECRET_VARIABLE}."
        )
    if not moment.isdecimal() or abs(time() - float(moment)) > _TOLERANCE_SECONDS:
        return "The event is over five minutes old. Check both machines' clocks."
    return None


def new_version(body: bytes) -> tuple[str, str] | None:
    """Return the model and the version number if the event announces a new version, and otherwise None.

    Other events are common, because setting our own tags causes them. A body that is no event raises
    ValueError.
    """
    event = _Event.model_validate_json(body)
    if (event.entity, event.action) != ("model_version", "created"):
        return None
    version = _Version.model_validate(event.data)
    return version.name, str(int(version.version))
