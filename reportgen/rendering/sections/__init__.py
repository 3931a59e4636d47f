"""One module for each section, which words what its partial in `templates/sections` lays out."""

from collections.abc import Sequence

from reportgen.rendering.sections.audit import audit
from reportgen.rendering.sections.calibration import calibration
from reportgen.rendering.sections.champion import champion
from reportgen.rendering.sections.criteria import criteria
from reportgen.rendering.sections.decision import decision
from reportgen.rendering.sections.slices import slices
from reportgen.rendering.words.signatures import signatures
from reportgen.rendering.words.wording import Wording
from reportgen.report.signoff import Required, SignOff


def sections(
    words: Wording, signoffs: Sequence[SignOff], required: Required | None = None
) -> dict[str, object]:
    """By name; None for a section with nothing to say."""
    builders = (decision, criteria, champion, slices, calibration, audit, *words.task.sections)
    built = {build.__name__: build(words) for build in builders}
    return built | {"signatures": signatures(words, signoffs, required)}
