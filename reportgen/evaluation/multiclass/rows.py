"""One model's answers among several classes, and each class against the rest as a binary question."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from reportgen.evaluation.binary.rows import BinaryRows
from reportgen.predictions import Output, Predictions
from reportgen.stats.arrays import Floats, Indices
from reportgen.stats.averaged import Averaged, share_of_rows
from reportgen.stats.averaged_decisions import Matrix, of_decisions
from reportgen.stats.averaged_scores import of_scores
from reportgen.stats.blocks import row_blocks
from reportgen.stats.grid import Grid, Place
from reportgen.stats.lazy import lazy
from reportgen.stats.metric import Truth
from reportgen.stats.population import Population


@dataclass(frozen=True)
class MulticlassRows:
    predictions: Predictions
    output: Output
    beta: float
    abstain_below: float | None = None
    grid: Grid | None = None

    def unrounded(self, place: Place = "mean") -> "MulticlassRows":
        if self.grid is None or self.score is None:
            return self
        return replace(self, output=self.output._replace(score=self.grid.moved(self.score, place)), grid=None)

    @lazy
    def score(self) -> Floats | None:
        """Logits become probabilities, since a logit means nothing without those of the other classes."""
        score = self.output.score
        if score is None or self.output.scale != "logit":
            return score
        powers: Floats = np.exp(score.astype(np.float64) - score.max(axis=1, keepdims=True))
        # Summed alike however they are stored, so that a row meets a threshold in its group too.
        powers /= np.concatenate([rows.sum(axis=1, keepdims=True) for rows in row_blocks(powers)])
        return powers

    @property
    def has_probabilities(self) -> bool:
        return self.output.scale in ("probability", "logit")

    @lazy
    def label(self) -> Indices:
        return self.predictions.label.astype(np.intp)

    @lazy
    def predicted(self) -> Indices:
        if self.output.predicted is not None:
            return self.output.predicted.astype(np.intp)
        assert self.output.score is not None
        return np.asarray(self.output.score.argmax(axis=1))

    @lazy
    def matrix(self) -> Matrix:
        return Matrix.of(
            self.label, self.predicted, self.predictions.sample.mass, len(self.predictions.classes)
        )

    @lazy
    def population(self) -> Population:
        is_separated = bool((self.label == self.predicted).all())
        return Population(self.label, self.predictions.sample, len(self.predictions.classes), is_separated)

    @lazy
    def _codes(self) -> tuple[Indices, Indices]:
        """The true and the predicted classes in the smallest type, which is the quickest to go through."""
        smallest = np.min_scalar_type(len(self.predictions.classes))
        return self.label.astype(smallest), self.predicted.astype(smallest)

    def against_rest(self, position: int) -> BinaryRows:
        score = None if self.score is None else np.ascontiguousarray(self.score[:, position])
        scale = "probability" if self.has_probabilities else self.output.scale
        label, predicted = (codes == position for codes in self._codes)
        return BinaryRows(label, score, scale, predicted, self.predictions.sample, grid=self.grid)

    def questions(self) -> Iterator[BinaryRows]:
        return map(self.against_rest, range(len(self.predictions.classes)))

    def top_class(self) -> BinaryRows:
        """Whether the predicted class is right, scored by its probability; no class, by the highest."""
        assert self.score is not None
        is_class = self.predicted < len(self.predictions.classes)
        score = self.score[np.arange(len(self.label)), self.predicted * is_class]
        score[~is_class] = self.score[~is_class].max(axis=1)
        return BinaryRows(
            self.label == self.predicted, score, "probability", None, self.predictions.sample, grid=self.grid
        )

    def truth(self, rows: slice) -> Truth:
        assert self.output.score is not None
        score = self.output.score[rows]
        own = np.take_along_axis(score, self.label[rows, None], axis=1)[:, 0].astype(np.float64)
        if self.output.scale != "logit":
            return Truth(own)
        top = score.max(axis=1).astype(np.float64)
        return Truth(own - top - np.log(np.exp(score - top[:, None]).sum(axis=1)), is_logarithm=True)

    @lazy
    def least_truth(self) -> Truth:
        """What the least likely class of all would have given, had it been the true one."""
        assert self.score is not None
        return Truth(self.score.min(keepdims=True).ravel().astype(np.float64))

    def answers(self) -> dict[str, Averaged]:
        """Empty unless it abstains. A row with no output counts as unanswered, and as a wrong answer."""
        if self.abstain_below is None or not self.has_probabilities:
            return {}
        top, made_up = self.top_class(), self.predictions.made_up
        is_sure = top.flags(self.abstain_below)
        is_answered = is_sure if made_up is None else is_sure & (top.label | ~made_up)
        return {
            "answered_rate": share_of_rows(is_answered, np.ones_like(is_sure), top.sample),
            "accuracy_answered": share_of_rows(top.label, is_sure, top.sample),
        }

    def averages(self) -> Iterator[tuple[str, Averaged]]:
        yield from of_decisions(self.label, self.predicted, self.matrix, self.beta)
        if self.score is not None:
            yield from of_scores(self.label, self.score, self.predictions.sample)
