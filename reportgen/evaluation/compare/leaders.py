"""Each run against the best, by paired tests that allow for having picked it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from reportgen.evaluation.assess import task_for
from reportgen.evaluation.compare.pairing import in_paired_order
from reportgen.evaluation.picking import stretch_on
from reportgen.predictions import CANDIDATE, Inputs, Output
from reportgen.report.figures import Estimate
from reportgen.stats.catalogue import split_key
from reportgen.stats.selection import stretched

_OPERATING = "operating"


def differences_from(best: str, runs: Mapping[str, Inputs], metric: str) -> dict[str, Estimate]:
    """Each other run minus the best, each at its own operating threshold."""
    others = [name for name in runs if name != best]
    operating = _OPERATING if any(task_for(inputs).operating for inputs in runs.values()) else None
    if operating and split_key(metric)[0].at_threshold:
        runs = {name: _with_decisions_as_scores(inputs) for name, inputs in runs.items()}
    theirs = _model(runs[best], operating)
    found = task_for(runs[best]).differences((_model(runs[name], operating), theirs) for name in others)
    return {name: each.figures(operating)[metric] for name, each in zip(others, found, strict=True)}


def not_told_apart(differences: Mapping[str, Estimate], test: Inputs) -> list[str]:
    """Gupta's (1965) subset, as Hsu (1984) uses it, with Bonferroni's bound for Dunnett's quantile.

    The truly best run is left out at most 2.5% of the time. So of N equal runs, one is named alone at most
    2.5% × N / (N - 1) of the time.
    """
    stretch = stretch_on(test.test, len(differences))

    def could_be_none(found: Estimate) -> bool:
        if found.value is None or found.low is None or found.high is None:
            return True
        low, high = stretched(found.value, found.low, found.high, stretch)
        return low <= 0 <= high

    return [name for name, found in differences.items() if could_be_none(found)]


def _with_decisions_as_scores(inputs: Inputs) -> Inputs:
    """A run that is judged on its own decisions can then be paired with one that has a threshold."""
    decisions = inputs.test.candidate.predicted
    if task_for(inputs).operating or decisions is None:
        return inputs
    test = replace(inputs.test, outputs={CANDIDATE: Output(decisions.astype(float), "probability")})
    data = inputs.settings.data.model_copy(update={"direction": "higher"})
    return replace(inputs, test=test, settings=inputs.settings.model_copy(update={"data": data}))


def _model(inputs: Inputs, operating: str | None) -> Any:
    """Runs on different scales name their thresholds differently, so the one that counts gets one name."""
    task = task_for(inputs)
    if operating:
        # A run with no threshold is only ever ranked on a metric that needs none.
        only = {"thresholds": {operating: task.thresholds.get(task.operating or "", 0.0)}, "operating": None}
        task = task_for(replace(inputs, settings=inputs.settings.model_copy(update=only)))
    return task.within(task.model(CANDIDATE), in_paired_order(inputs))
