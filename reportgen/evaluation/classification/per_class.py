"""Measuring a model with many classes or labels: each as a yes-or-no question, beside the overall figures."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import Protocol, TypeVar

import numpy as np

from reportgen.errors import quoted, suggestion
from reportgen.evaluation.classification.binary_figures import differences, measure
from reportgen.evaluation.classification.binary_rows import BinaryModel
from reportgen.evaluation.classification.curves import curve_of
from reportgen.evaluation.row_errors import Errors
from reportgen.evaluation.task import Task
from reportgen.predictions import Inputs
from reportgen.report.figures import Results
from reportgen.report.model import Curve
from reportgen.settings.criteria import EVERY_CLASS, GateSettings

_WAVES_SOUGHT = 5


class Questions(Protocol):
    """A model that can be split into one yes-or-no question for each class or label."""

    def question(self, position: int) -> BinaryModel: ...


Model = TypeVar("Model", bound=Questions)


class PerClassTask(Task[Model]):
    """What the multiclass and the multilabel task share."""

    def __init__(self, inputs: Inputs) -> None:
        self._inputs, self._classes, self._beta = inputs, inputs.test.classes, inputs.settings.beta
        self.metrics = inputs.metrics.for_task(inputs.test.task)

    @abstractmethod
    def over_all(self, models: Sequence[Model]) -> Results:
        """Return one model's figures over all classes, or the first model's less the second's."""

    def measure(self, models: Iterable[Model]) -> list[Results]:
        wholes: list[Results] = []

        def classes() -> Iterator[BinaryModel]:
            for model in models:
                yield from self._questions(model)
                wholes.append(self.over_all([model]))

        return self._nested(measure(classes(), self._beta, self.metrics), wholes)

    def differences(self, pairs: Iterable[tuple[Model, Model]]) -> list[Results]:
        wholes: list[Results] = []

        def classes() -> Iterator[tuple[BinaryModel, BinaryModel]]:
            for ours, theirs in pairs:
                wholes.append(self.over_all([ours, theirs]))
                yield from zip(self._questions(ours), self._questions(theirs), strict=True)

        return self._nested(differences(classes(), self._beta, self.metrics), wholes)

    def further_errors(self, model: Model) -> Sequence[Errors]:
        """Return the commonest classes' labels, whose waves move precision and the averages."""
        sizes = [np.count_nonzero(each.rows.label) for each in self._questions(model)]
        return [Errors(model.question(at).rows.label) for at in np.argsort(sizes)[-_WAVES_SOUGHT:]]

    def _unknown_class(self, gate: GateSettings, noun: str) -> Iterator[str]:
        if gate.class_ is not None and gate.class_ not in (EVERY_CLASS, *self._classes):
            yield f".class: no {noun} {quoted(gate.class_)}. {suggestion(gate.class_, self._classes)}"

    def _questions(self, model: Model) -> Iterator[BinaryModel]:
        return map(model.question, range(len(self._classes)))

    def _nested(self, by_class: list[Results], wholes: list[Results]) -> list[Results]:
        rest = iter(by_class)
        return [
            whole.model_copy(update={"classes": {name: next(rest) for name in self._classes}})
            for whole in wholes
        ]


def weakest_curves(results: Results, model: Questions, most: int, points: int) -> dict[str, Curve]:
    """Return the curves of the classes with the lowest average precision, lowest first."""
    ranked = sorted(
        (value, position, name)
        for position, (name, of_class) in enumerate(results.classes.items())
        if (value := of_class.overall["average_precision"].value) is not None
    )
    curves = {}
    for _, position, name in ranked[:most]:
        used = [figures["threshold"].value for figures in results.classes[name].at.values()]
        curves[name] = curve_of(model.question(position).rows, used, points)
    return curves
