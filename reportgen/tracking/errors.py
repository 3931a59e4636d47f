"""Turn MLflow's failures into single messages that give a remedy and contain no secret."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import unquote

from reportgen.errors import ReportgenError
from reportgen.predictions import Claims
from reportgen.tracking.redaction import HIDDEN, redacted

_LONGEST_CAUSE = 300
# INVALID_PARAMETER_VALUE is in the list because MLflow reports a missing alias with it.
_ABSENT = ("RESOURCE_DOES_NOT_EXIST", "NOT_FOUND", "INVALID_PARAMETER_VALUE")


class StoreError(ReportgenError):
    """MLflow refused or failed a request."""


class NoStoreError(StoreError):
    """There is no store at the address. Reading never creates one."""


class UnreachableError(StoreError):
    """MLflow does not answer, so further requests are pointless."""


class DeniedError(StoreError):
    """The login lacks a permission."""


class AbsentError(ReportgenError):
    """MLflow has no such run, model or version."""


class NoPredictionsError(ReportgenError):
    """A run holds no table that could be its predictions."""


class OnlyDatasetsError(NoPredictionsError):
    """A run holds predictions for further data sets, such as its training rows, but none to judge."""


class OnlyClaimsError(NoPredictionsError):
    """The judged model's run holds metrics but no predictions, which allows a self-reported report."""

    def __init__(self, message: str, claims: Claims) -> None:
        super().__init__(message)
        self.claims = claims


@contextmanager
def blamed_on(key: str, remedy: str = "") -> Iterator[None]:
    """Within the block, start each refusal with the setting that it is about. The store's faults pass."""
    try:
        yield
    except StoreError:
        raise
    except ReportgenError as error:
        raise ReportgenError(f"{key}: {error} {remedy}".rstrip()) from None


@contextmanager
def if_absent(message: str) -> Iterator[None]:
    """Within the block, turn MLflow's "not found" errors into an AbsentError with this message."""
    from mlflow.exceptions import MlflowException

    try:
        yield
    except MlflowException as error:
        if error.error_code not in _ABSENT:
            raise
        raise AbsentError(message) from None


@contextmanager
def faults_explained(address: str, also: type[Exception] = OSError) -> Iterator[None]:
    """Within the block, turn errors from MLflow and those of the type `also` into a StoreError.

    Pass `Exception` as `also` around calls that reach a storage library or a database driver, because MLflow
    lets their own errors through.
    """
    from mlflow.exceptions import MlflowException
    from yaml import YAMLError  # type: ignore[import-untyped]

    try:
        yield
    except ReportgenError:
        raise
    except (MlflowException, YAMLError, also) as error:
        # The cause is dropped because its traceback would print the address with its password.
        raise _explained(error, address) from None


@contextmanager
def needing_right(address: str, right: str) -> Iterator[None]:
    """Within the block, name the permission that is needed if MLflow denies access, as MLflow does not."""
    try:
        with faults_explained(address):
            yield
    except DeniedError:
        raise DeniedError(
            f"MLflow at {redacted(address)} denies access (403). Ask its administrator for {right}."
        ) from None


def _explained(error: Exception, address: str) -> StoreError:
    from requests import ConnectionError, JSONDecodeError, Timeout

    place, causes = f"MLflow at {redacted(address)}", list(_causes(error))
    codes = {getattr(cause, "error_code", None) for cause in causes}
    codes |= {getattr(getattr(cause, "response", None), "status_code", None) for cause in causes}
    if codes & {401, "UNAUTHENTICATED", "CUSTOMER_UNAUTHORIZED"}:
        remedy = "Set MLFLOW_TRACKING_USERNAME and MLFLOW_TRACKING_PASSWORD, or MLFLOW_TRACKING_TOKEN."
        if address.startswith("databricks"):
            remedy = "Renew the profile's login in .databrickscfg, or DATABRICKS_TOKEN."
        return StoreError(f"{place} wants a valid login (401). {remedy}")
    if codes & {403, "PERMISSION_DENIED"}:
        return DeniedError(
            f"{place} denies access (403). Ask its administrator for permission on the experiment and the "
            "model, and check that the server allows this host name."
        )
    if isinstance(error, JSONDecodeError):
        return StoreError(
            f"{place} answered with a web page, perhaps a login form. Check the address, and set "
            "MLFLOW_TRACKING_TOKEN if a proxy guards it."
        )
    if any(isinstance(cause, ConnectionError | Timeout) for cause in causes):
        return UnreachableError(
            f"{place} does not answer: {cause_of(causes[-1], address)}. Check the address and that the "
            "server is running. For a slow one, set MLFLOW_HTTP_REQUEST_TIMEOUT in seconds."
        )
    return StoreError(f"{place} failed: {cause_of(error, address)}.")


def cause_of(error: BaseException, address: str = "") -> str:
    """Return another library's error message as one short line, with passwords and tokens hidden."""
    text = " ".join(str(error).split()) or type(error).__name__
    password = address.partition("://")[2].rpartition("@")[0].partition(":")[2]
    logins = [os.environ.get(name) for name in ("MLFLOW_TRACKING_PASSWORD", "MLFLOW_TRACKING_TOKEN")]
    for secret in filter(None, [password, unquote(password), *logins]):
        text = text.replace(secret, HIDDEN)
    return "".join(filter(str.isprintable, redacted(text)[:_LONGEST_CAUSE])).rstrip(".")


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__ or error.__context__
