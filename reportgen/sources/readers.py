"""What reading leaves to the kind of model. Another kind is one more folder, and one more Reader here."""

from collections.abc import Callable
from typing import NamedTuple

from reportgen.predictions import Predictions
from reportgen.report.model import Finding
from reportgen.sources.classification.output_columns import infer_output
from reportgen.sources.classification.reader import as_read, read_classifier
from reportgen.sources.columns.frame import Cases
from reportgen.sources.columns.inference import InferOutput
from reportgen.sources.columns.roles import Roles


class Reader(NamedTuple):
    infer_output: InferOutput
    read: Callable[[Cases, Roles, Predictions | None, list[Finding]], Predictions]
    """The labels, outputs and costs; coded like the predictions that are passed, if any are."""
    as_read: Callable[[Roles, Predictions], Roles]
    """The roles with what only the values could settle, such as a score's scale."""


CLASSIFIER = Reader(infer_output, read_classifier, as_read)
