"""Each label's own thresholds: the settings and data of the binary question that it is."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from reportgen.errors import listed, quoted, suggestion
from reportgen.evaluation.binary.thresholds import Wanted, of_class
from reportgen.evaluation.multilabel.rows import of_label
from reportgen.predictions import Inputs
from reportgen.settings.criteria import EVERY_CLASS, Rule


def inputs_of_label(inputs: Inputs, wanted: Wanted, position: int) -> Inputs:
    label, champion = inputs.test.classes[position], inputs.settings.champion

    def own(ask: float | Rule) -> float | Rule:
        if not isinstance(ask, Rule):
            return ask
        fixed = _value_for(label, ask.per_label)
        return ask.model_copy(update={"per_label": {}}) if fixed is None else fixed

    if champion:
        values = {name: _value_for(label, given) for name, given in champion.thresholds.items()}
        champion = champion.model_copy(update={"thresholds": values})
    thresholds = {name: own(ask) for name, ask in wanted.items()}
    return replace(
        of_class(inputs, position),
        settings=inputs.settings.model_copy(update={"thresholds": thresholds, "champion": champion}),
        test=of_label(inputs.test, position),
        tuning=inputs.tuning and of_label(inputs.tuning, position),
        own_tuning={name: of_label(rows, position) for name, rows in inputs.own_tuning.items()},
    )


def per_label_problems(inputs: Inputs) -> Iterator[str]:
    labels, champion = inputs.test.classes, inputs.settings.champion
    for name, ask in inputs.settings.thresholds.items():
        if isinstance(ask, Rule) and ask.per_label:
            yield from _problems(f"thresholds.{name}.per_label", ask.per_label, labels, not ask.is_solved)
    for name, given in champion.thresholds.items() if champion else ():
        if isinstance(given, dict):
            yield from _problems(f"champion.thresholds.{name}", given, labels, True)


def _problems(key: str, values: Mapping[str, float], labels: Sequence[str], needs_all: bool) -> Iterator[str]:
    for name in values:
        if name not in (EVERY_CLASS, *labels):
            yield f"{key}: no label {quoted(name)}. {suggestion(name, labels)}"
    if needs_all and (unset := [label for label in labels if _value_for(label, values) is None]):
        yield f'{key}: no value for {listed(unset)}. Give each one, or "*" for all other labels.'


def _value_for(label: str, given: float | Mapping[str, float]) -> float | None:
    return given.get(label, given.get(EVERY_CLASS)) if isinstance(given, Mapping) else given
