"""Who the model fails: the slices' groups, the segments that a search turns up, and the findings on both."""

from collections.abc import Mapping
from concurrent.futures import Executor
from typing import Any

from reportgen.errors import ReportgenError
from reportgen.evaluation.group_losses import mark_losses
from reportgen.evaluation.segments import segment_finding, weak_segments
from reportgen.evaluation.slices import slice_of
from reportgen.evaluation.task import Task
from reportgen.evaluation.unequal_errors import unequal_errors
from reportgen.evaluation.weak_groups import mark_weak_groups
from reportgen.predictions import CANDIDATE, Inputs
from reportgen.report.figures import Results
from reportgen.report.model import Finding, Segment, Slice


class WhoFails:
    """The slices are measured on the second core while the caller measures all rows."""

    def __init__(
        self, task: Task[Any], models: Mapping[str, Any], inputs: Inputs, second_core: Executor
    ) -> None:
        self._task, self._models, self._inputs = task, models, inputs
        test = inputs.test
        self._errors = task.errors(models[CANDIDATE]) if test.slices or test.explored else {}
        if test.explored and not self._errors and not task.thresholds:
            raise ReportgenError(
                "explore: it searches for errors, and raw scores make none without a threshold. "
                "Give one with --threshold."
            )
        self._slices = [
            second_core.submit(slice_of, name, task, models, inputs, list(self._errors))
            for name in test.slices
        ]

    def found(self, whole: Results) -> tuple[tuple[Slice, ...], tuple[Segment, ...], list[Finding]]:
        task, errors, test = self._task, self._errors, self._inputs.test
        segments = tuple(weak_segments(task, self._models[CANDIDATE], errors, self._inputs))
        slices, weak = mark_weak_groups([one.result() for one in self._slices], errors, test, whole, task)
        slices, losses = mark_losses(slices, errors, test, task, self._models)
        unequal = unequal_errors(slices, errors, test, task.operating)
        return slices, segments, [*losses, *unequal, *weak, *map(segment_finding, segments)]
