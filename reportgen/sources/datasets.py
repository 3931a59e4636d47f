"""Find and read the further data sets of a report, such as the training rows."""

from typing import NamedTuple

from reportgen.settings.data_sections import DatasetSettings
from reportgen.sources.formats.table import Table


class OpenDataset(NamedTuple):
    settings: DatasetSettings
    """The set's settings as the report will store them, with any MLflow alias resolved."""
    table: Table | None = None
    """The set's own table, or None if its rows are in the table of the test data."""
