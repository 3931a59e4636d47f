"""Spark's failures as one line, in place of a Java stack trace."""

from collections.abc import Iterator
from contextlib import contextmanager

from pyspark.errors import PySparkException, PythonException

from reportgen.errors import ReportgenError

try:
    from py4j.protocol import Py4JError  # type: ignore[import-untyped]
except ImportError:  # A client for Spark Connect comes without it.
    Py4JError = PySparkException

_LONGEST_REASON = 400


@contextmanager
def spark_faults() -> Iterator[None]:
    try:
        yield
    except (PySparkException, Py4JError, ConnectionError) as error:
        raise ReportgenError(
            f"Spark could not count the rows: {_reason(error)[:_LONGEST_REASON].rstrip('.')}. Check that its "
            "session is running and that the DataFrame can be computed. Spark's log has the whole error."
        ) from None


def _reason(error: Exception) -> str:
    # Java wraps what went wrong in "Job aborted", and Python names it last in a traceback.
    cause = getattr(error, "java_exception", None)
    while cause is not None and cause.getCause() is not None and not _is_worded(cause.getMessage()):
        cause = cause.getCause()
    lines = (str(error) if cause is None else cause.toString()).strip().splitlines() or [repr(error)]
    return lines[-1 if isinstance(error, PythonException) else 0].strip()


def _is_worded(message: str | None) -> bool:
    """Spark's own messages, which name the file or the value, start with an [ERROR_CLASS]."""
    return (message or "").startswith("[")
