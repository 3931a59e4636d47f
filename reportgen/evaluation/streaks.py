"""Allowing for errors that run in streaks, in which a row says much the same as its neighbours in time."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from reportgen.evaluation.task import Task
from reportgen.findings import about_time
from reportgen.predictions import Inputs
from reportgen.stats.arrays import Floats
from reportgen.stats.sample import Sample
from reportgen.stats.streaks import BLOCKS, SHORT_BLOCKS, blocks_of, run_in_streaks


def allowing_for_streaks(
    inputs: Inputs, task: Task[Any], models: dict[str, Any]
) -> tuple[Inputs, dict[str, Any]]:
    """Return the inputs and the models as they are, unless a model's errors on the test rows run in streaks.

    Blocks of time then become the clusters. If the rows have clusters already, those stay, and a gate must
    hold with the blocks too. Cells from Spark keep their intervals, and a gate must also hold in the blocks
    of the rows that were drawn from them.
    """
    test, sample = inputs.test, inputs.test.sample
    if test.drawn:
        on_drawn = {name: task.within(model, test.drawn) for name, model in models.items()}
        allowed, _ = allowing_for_streaks(replace(inputs, test=test.drawn), task, on_drawn)
        return replace(allowed, test=replace(test, drawn=allowed.test)), models
    moments = None if test.times is None else test.times.view(np.int64)
    if moments is None or (block := blocks_of(moments, SHORT_BLOCKS)) is None:
        return inputs, models
    series = (each for model in models.values() for each in _centred(task, model, sample))
    if not run_in_streaks(series, block, inputs.same_case if sample.cluster is None else sample.cluster):
        return inputs, models
    inputs = replace(inputs, findings=(*inputs.findings, about_time.ERRORS_CORRELATED()))
    in_blocks = replace(sample, cluster=block // (SHORT_BLOCKS // BLOCKS), moment=moments)
    if sample.cluster is not None:
        return replace(inputs, in_blocks=in_blocks), models
    test = replace(test, sample=in_blocks)
    return replace(inputs, test=test), {name: task.within(model, test) for name, model in models.items()}


def _centred(task: Task[Any], model: Any, sample: Sample) -> Iterator[Floats]:
    """Yield what each row adds to each kind of error, beyond what is usual."""
    for errors in (*task.errors(model).values(), *task.further_errors(model)):
        if (mass := errors.mass(sample)).any():
            yield (errors.size - np.average(errors.size, weights=mass)) * mass
