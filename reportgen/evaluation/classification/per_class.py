"""Measuring a model with many classes or labels: each as a yes-or-no question, beside the overall figures."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Protocol, TypeVar

from reportgen.errors import quoted, suggestion
from reportgen.evaluation.classification.binary_figures import differences, measure
from reportgen.evaluation.classification.binary_rows import BinaryModel, BinaryRows
from reportgen.evaluation.classification.curves import curve_of
from reportgen.report.figures import Results
from reportgen.report.model import Curve
from reportgen.settings.criteria import EVERY_CLASS, GateSettings
from reportgen.stats.metrics.registry import Registry


class Questions(Protocol):
    """A model that can be split into one yes-or-no question for each class or label."""

    def by_class(self) -> Iterator[BinaryModel]: ...


Model = TypeVar("Model", bound=Questions)


def measure_by_class(
    models: Iterable[Model],
    over_all: Callable[[Model], Results],
    names: Sequence[str],
    beta: float,
    metrics: Registry,
) -> list[Results]:
    wholes: list[Results] = []

    def classes() -> Iterator[BinaryModel]:
        for model in models:
            yield from model.by_class()
            wholes.append(over_all(model))

    return _nested(measure(classes(), beta, metrics), wholes, names)


def differences_by_class(
    pairs: Iterable[tuple[Model, Model]],
    over_all: Callable[[Model, Model], Results],
    names: Sequence[str],
    beta: float,
    metrics: Registry,
) -> list[Results]:
    wholes: list[Results] = []

    def classes() -> Iterator[tuple[BinaryModel, BinaryModel]]:
        for ours, theirs in pairs:
            wholes.append(over_all(ours, theirs))
            yield from zip(ours.by_class(), theirs.by_class(), strict=True)

    return _nested(differences(classes(), beta, metrics), wholes, names)


def weakest_curves(
    results: Results, rows_of: Callable[[int], BinaryRows], most: int, points: int
) -> dict[str, Curve]:
    """Return the curves of the classes with the lowest average precision, lowest first."""
    ranked = sorted(
        (value, position, name)
        for position, (name, of_class) in enumerate(results.classes.items())
        if (value := of_class.overall["average_precision"].value) is not None
    )
    curves = {}
    for _, position, name in ranked[:most]:
        used = [figures["threshold"].value for figures in results.classes[name].at.values()]
        curves[name] = curve_of(rows_of(position), used, points)
    return curves


def unknown_class(gate: GateSettings, names: Sequence[str], noun: str) -> Iterator[str]:
    if gate.class_ is not None and gate.class_ not in (EVERY_CLASS, *names):
        yield f".class: no {noun} {quoted(gate.class_)}. {suggestion(gate.class_, names)}"


def _nested(by_class: list[Results], wholes: list[Results], names: Sequence[str]) -> list[Results]:
    rest = iter(by_class)
    return [whole.model_copy(update={"classes": {name: next(rest) for name in names}}) for whole in wholes]
