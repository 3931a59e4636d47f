"""Which methods a report's figures rest on."""

from reportgen.predictions import Inputs
from reportgen.settings.criteria import Rule


def methods_of(inputs: Inputs) -> tuple[str, ...]:
    settings, test = inputs.settings, inputs.test
    scored = test.candidate.score is not None
    applies = {
        "flagging": scored and not test.is_multiclass,
        "intervals": True,
        "ranking": scored,
        "classes": test.is_multiclass,
        "gates": bool(settings.gates),
        "floors": any(isinstance(ask, Rule) and ask.at_least for ask in settings.thresholds.values()),
        "paired": test.champion is not None,
        "weak-groups": bool(test.slices),
        "weights": test.sample.weight is not None,
        "clusters": test.sample.cluster is not None,
        "projection": settings.prevalence is not None,
    }
    return tuple(code for code, is_used in applies.items() if is_used)
