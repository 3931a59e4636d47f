"""Turning the thresholds that were asked for into values, once per model."""

from collections.abc import Iterator, Mapping

from reportgen.errors import quoted, suggestion
from reportgen.evaluation.binary.rows import PREDICTED, BinaryRows, Cutoffs
from reportgen.evaluation.binary.threshold_rules import solve
from reportgen.predictions import CHAMPION, Inputs
from reportgen.report.model import Threshold
from reportgen.settings.criteria import Rule

Wanted = Mapping[str, float | Rule]


def own_values(inputs: Inputs, model: str) -> Mapping[str, float]:
    champion = inputs.settings.champion
    return champion.thresholds if champion and model == CHAMPION else {}


def cutoffs_of(model: str, rows: BinaryRows, tuning: BinaryRows, wanted: Wanted, inputs: Inputs) -> Cutoffs:
    """A model takes its own value where one is set, else the candidate's number or rule."""
    same_scale = inputs.test.outputs[model].scale == inputs.test.candidate.scale
    asked = {name: ask if same_scale or isinstance(ask, Rule) else None for name, ask in wanted.items()}
    asked |= own_values(inputs, model)
    cutoffs: dict[str, float | None] = {PREDICTED: None} if rows.predicted is not None else {}
    if rows.score is None:
        return cutoffs | dict.fromkeys(asked)
    beta = inputs.settings.beta
    return cutoffs | {
        name: solve(ask, tuning, beta) if isinstance(ask, Rule) else ask for name, ask in asked.items()
    }


def as_asked(wanted: Wanted, inputs: Inputs) -> tuple[Threshold, ...]:
    return tuple(
        Threshold(name=name, value=None, rule=ask, solved_on="tuning" if inputs.tuning else "test")
        if isinstance(ask, Rule)
        else Threshold(name=name, value=ask)
        for name, ask in wanted.items()
    )


def threshold_problems(wanted: Wanted, inputs: Inputs, *, are_probabilities: bool) -> Iterator[str]:
    if wanted and inputs.test.candidate.score is None:
        yield "thresholds: the model gives labels, not scores. Name a score column, or remove the thresholds."
    for name, ask in wanted.items():
        if are_probabilities and not isinstance(ask, Rule) and not 0 <= ask <= 1:
            yield (
                f"thresholds.{name}: {ask:g} lies outside the scores, which are probabilities. "
                "Write 70% as 0.7, or set data.scale to raw."
            )
    if (operating := inputs.settings.operating) is not None and operating not in wanted:
        yield f"operating: no threshold {quoted(operating)}. {suggestion(operating, wanted)}"


def unknown_own_values(wanted: Wanted, inputs: Inputs) -> Iterator[str]:
    for name in own_values(inputs, CHAMPION).keys() - wanted.keys():
        yield f"champion.thresholds: no threshold {quoted(name)}. {suggestion(name, wanted)}"
