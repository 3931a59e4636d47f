"""One module for each section, which words what its partial in `templates/sections` lays out."""

from reportgen.rendering.exhibits import Section
from reportgen.rendering.sections.audit import audit
from reportgen.rendering.sections.calibration import calibration
from reportgen.rendering.sections.champion import champion
from reportgen.rendering.sections.criteria import criteria
from reportgen.rendering.sections.decision import decision
from reportgen.rendering.sections.findings import findings
from reportgen.rendering.sections.slices import slices
from reportgen.rendering.words.wording import Wording


def sections(words: Wording) -> dict[str, object]:
    """By name; None for a section with nothing to say."""
    shared = (decision, findings, criteria, champion, slices, calibration, audit)
    own = {build.__name__: build(words) for build in words.task.sections}
    return {
        **{build.__name__: build(words) for build in shared},
        **own,
        "task_sections": [each for each in own.values() if isinstance(each, Section)],
    }
