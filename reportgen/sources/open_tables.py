"""The open tables of one report, before their columns are read."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from reportgen.report.model import Origin, OriginRole
from reportgen.settings.inputs import DataSettings
from reportgen.settings.model import Settings
from reportgen.sources.formats.table import Table, open_table


@dataclass(frozen=True)
class OpenTables:
    settings: Settings
    test: Table
    champion: Table | None = None
    tuning: Table | None = None
    labels: Table | None = None
    origins: Mapping[OriginRole, Origin] = field(default_factory=dict)
    """Of what is not a table: the model that the report is about, and a champion that scored the rows."""


def open_beside(source: str, settings: Settings, sheet: str | None = None) -> Table:
    """A further file, which shares the predictions' encoding but not their sheet."""
    return open_table(source, DataSettings(encoding=settings.data.encoding, sheet=sheet))
