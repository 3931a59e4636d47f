"""Columns that no figure rests on, though their names say that one should."""

from collections.abc import Iterator

from reportgen.findings import about_data
from reportgen.predictions import CANDIDATE
from reportgen.report.model import Finding
from reportgen.sources import row_marks
from reportgen.sources.columns.frame import Cases
from reportgen.sources.columns.inference import looks_like_output, shown
from reportgen.sources.columns.roles import Roles
from reportgen.sources.layouts import confidence_partner


def about_unused_columns(cases: Cases, given: Roles, roles: Roles) -> Iterator[Finding]:
    frame, score = cases.candidate, roles.outputs[CANDIDATE].score
    used = {cases.frame_with(name).find(name) for name in roles.columns}
    if isinstance(score, str) and (partner := confidence_partner(frame.table.names, score, roles.label)):
        used.add(partner[1])
    unused = [name for name in cases.names if name not in used]
    outputs = [name for name in unused if name in frame.table.names and looks_like_output(name)]
    if outputs and not given.outputs[CANDIDATE].is_named:
        yield about_data.OUTPUTS_UNUSED(column=shown(outputs))
    for name in () if roles.weight else row_marks.named(unused, row_marks.WEIGHTS):
        # Weights that are all alike would change no rate.
        if len(cases.frame_with(name).value_counts(name)) != 1:
            yield about_data.WEIGHTS_UNUSED(column=name)
    if not (roles.weight or roles.count) and (counts := row_marks.named(unused, row_marks.COUNTS)):
        yield about_data.COUNTS_UNUSED(column=shown(counts))
