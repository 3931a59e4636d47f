"""One model's labels for a set of rows, and each label as a binary question."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from reportgen.evaluation.binary.rows import BinaryModel, BinaryRows, Cutoffs
from reportgen.predictions import Output, Predictions
from reportgen.stats.arrays import Flags
from reportgen.stats.averaged import Averaged
from reportgen.stats.averaged_labels import LabelDecisions, of_label_scores
from reportgen.stats.lazy import lazy
from reportgen.stats.population import Population


def of_label(predictions: Predictions, position: int) -> Predictions:
    """One label's columns, which are not copied."""
    outputs = {
        name: Output(
            None if output.score is None else output.score[:, position],
            output.scale,
            None if output.predicted is None else output.predicted[:, position],
        )
        for name, output in predictions.outputs.items()
    }
    classes = ("", predictions.classes[position])
    label = predictions.label[:, position]
    return replace(predictions, task="binary", classes=classes, label=label, outputs=outputs)


@dataclass(frozen=True)
class MultilabelModel:
    predictions: Predictions
    name: str
    cutoffs: Sequence[Cutoffs]
    """For each label. All have the same names."""

    @property
    def output(self) -> Output:
        return self.predictions.outputs[self.name]

    @property
    def label(self) -> Flags:
        return self.predictions.label.astype(np.bool_, copy=False)

    @lazy
    def population(self) -> Population:
        """Rows are told apart by whether they have any label, as sampling often is."""
        has_label, sample = np.asarray(self.label.any(axis=1)), self.predictions.sample
        if sample.weight is None:
            return Population(has_label, sample)
        decided = (flags for name in self.cutoffs[0] if (flags := self.flags(name)) is not None)
        is_separated = any(np.array_equal(flags.any(axis=1), has_label) for flags in decided)
        return Population(has_label, sample, is_separated=is_separated)

    def question(self, position: int) -> BinaryModel:
        return BinaryModel(
            BinaryRows.of(of_label(self.predictions, position), self.name), self.cutoffs[position]
        )

    def by_class(self) -> Iterator[BinaryModel]:
        return map(self.question, range(len(self.cutoffs)))

    def flags(self, name: str) -> Flags | None:
        """The labels given under this threshold's name. None if any label has no threshold."""
        given = np.empty(self.label.shape, np.bool_)
        for position, question in enumerate(self.by_class()):
            if (flags := question.flags(name)) is None:
                return None
            given[:, position] = flags
        return given

    def decisions(self, name: str) -> LabelDecisions | None:
        flags = self.flags(name)
        return None if flags is None else LabelDecisions(self.label, flags, self.predictions.sample)

    def of_scores(self) -> Iterator[tuple[str, Averaged]]:
        if self.output.score is not None:
            yield from of_label_scores(self.label, self.output.score, self.predictions.sample)
