"""The analysis of groups, step by step: measure the slices, search for segments, and collect the findings."""

from collections.abc import Mapping
from typing import Any

from reportgen.errors import ReportgenError
from reportgen.evaluation.groups.group_findings import mark_losses, mark_weak_groups, unequal_errors
from reportgen.evaluation.groups.segments import segment_finding, weak_segments
from reportgen.evaluation.groups.slices import slice_of
from reportgen.evaluation.task import Task
from reportgen.predictions import CANDIDATE, Inputs
from reportgen.report.figures import Results
from reportgen.report.model import Finding, Segment, Slice


def analyse_groups(
    task: Task[Any], models: Mapping[str, Any], inputs: Inputs, whole: Results
) -> tuple[tuple[Slice, ...], tuple[Segment, ...], list[Finding]]:
    """Return the measured slices, the weak segments and the findings on both. `whole` is over all rows."""
    test = inputs.test
    errors = task.errors(models[CANDIDATE]) if test.slices or test.explored else {}
    if test.explored and not errors and not task.thresholds:
        raise ReportgenError(
            "explore: it searches for errors, and raw scores make none without a threshold. "
            "Give one with --threshold."
        )
    segments = tuple(weak_segments(task, models[CANDIDATE], errors, inputs))
    measured = [slice_of(name, task, models, inputs, list(errors)) for name in test.slices]
    slices, weak = mark_weak_groups(measured, errors, test, whole, task)
    slices, losses = mark_losses(slices, errors, test, task, models)
    unequal = unequal_errors(slices, errors, test, task.operating)
    return slices, segments, [*losses, *unequal, *weak, *map(segment_finding, segments)]
