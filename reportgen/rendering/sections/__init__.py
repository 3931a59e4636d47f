"""One module for each section, which words what its partial in `templates/sections` lays out."""

from collections.abc import Sequence

from reportgen.rendering.sections.audit import audit
from reportgen.rendering.sections.binary.errors import errors
from reportgen.rendering.sections.binary.explorer import explorer
from reportgen.rendering.sections.binary.thresholds import thresholds
from reportgen.rendering.sections.calibration import calibration
from reportgen.rendering.sections.champion import champion
from reportgen.rendering.sections.criteria import criteria
from reportgen.rendering.sections.decision import decision
from reportgen.rendering.sections.multiclass.classes import classes
from reportgen.rendering.sections.slices import slices
from reportgen.rendering.words.signatures import signatures
from reportgen.rendering.words.wording import Wording
from reportgen.report.signoff import SignOff


def sections(words: Wording, signoffs: Sequence[SignOff]) -> dict[str, object]:
    """By name; None for a section with nothing to say."""
    builders = (
        decision,
        criteria,
        thresholds,
        explorer,
        errors,
        classes,
        champion,
        slices,
        calibration,
        audit,
    )
    return {build.__name__: build(words) for build in builders} | {"signatures": signatures(words, signoffs)}
