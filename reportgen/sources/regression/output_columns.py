"""Which column holds the predicted number."""

from reportgen.errors import ReportgenError
from reportgen.predictions import CANDIDATE
from reportgen.sources.columns.frame import Cases
from reportgen.sources.columns.questions import only
from reportgen.sources.columns.roles import OutputColumns, Roles
from reportgen.sources.layouts import predicted_candidates
from reportgen.sources.name_words import says_output, subject


def infer_predicted(cases: Cases, roles: Roles, model: str) -> Roles:
    frame, key = cases.frame_of(model), roles.outputs[model].key
    taken = {*map(frame.find, roles.with_output(CANDIDATE, score=None, predicted=None).columns)}
    names = [name for name in frame.table.names if name not in taken]
    found = predicted_candidates(names, roles.label) or [
        name for name in names if says_output(name) and subject(name) in ("", subject(roles.label))
    ]
    # A competition's submission names its predictions after the label.
    if not found and cases.has_labels_apart and (same_name := frame.find(roles.label)):
        found = [same_name]
    remedy = "--predicted or data.predicted" if key == "data" else f"{key}.predicted"
    return roles.with_output(model, predicted=only(found, frame, "the predicted number", remedy))


def predicted_column(output: OutputColumns) -> tuple[str, str]:
    """Its name and its key. A lone `score` can mean nothing else here."""
    if output.predicted and output.score is None:
        return output.predicted, f"{output.key}.predicted"
    if isinstance(output.score, str) and not output.predicted:
        return output.score, f"{output.key}.score"
    raise ReportgenError(
        f"{output.key}.score: a regression gives one number a case. Name its column in "
        f"{output.key}.predicted, and remove this."
    )
