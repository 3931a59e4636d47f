"""The tags of a version's copies, which show its decisions too."""

from contextlib import suppress

from reportgen.errors import ReportgenError
from reportgen.tracking.attach.attached import Attached
from reportgen.tracking.attach.model_records import ModelRecords
from reportgen.tracking.attach.views import show
from reportgen.tracking.errors import faults_explained
from reportgen.tracking.registry import is_unity_catalog
from reportgen.tracking.targets import versions_where


def show_copies(source: Attached) -> None:
    """As far as this login may. `promote` never goes by tags, and `sync` or `serve` mends the rest."""
    if not (source.is_version and source.version.run_id) or is_unity_catalog(source.client):
        return
    address = source.client.tracking_uri
    with suppress(ReportgenError), faults_explained(address):
        for version in versions_where(source.client, "run_id", source.version.run_id):
            other = Attached.listed(ModelRecords(source.session, version.name), version)
            with suppress(ReportgenError), faults_explained(address):
                if other.is_copy and source.lineage[0] in other.lineage[1:]:
                    show(other)
