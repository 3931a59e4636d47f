"""Carry metrics' Python functions from the caller to the evaluation, and say what is lost without them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from reportgen.errors import ReportgenError, listed, quoted
from reportgen.evaluation.gate_judging import verdict_of
from reportgen.predictions import Inputs
from reportgen.report.figures import Estimate, Part
from reportgen.report.gates import Gate
from reportgen.report.model import Report
from reportgen.report.run_ranking import Ranked
from reportgen.settings.functions import Function, Functions, identity_of, name_of, weights_parameter
from reportgen.settings.load import load_settings
from reportgen.settings.model import Settings
from reportgen.stats.metrics.own_kinds import OfFunction
from reportgen.stats.metrics.registry import Registry


def split_metrics(given: object) -> tuple[dict[str, object], Functions]:
    """Split the API's `metrics` into overrides of the settings, which hold no code, and the functions."""
    defined: dict[str, object] = {}
    functions: dict[str, Function] = {}
    for key, each in _by_key(given).items():
        entry = dict(each) if isinstance(each, Mapping) else {"function": each}
        if callable(function := entry.get("function")):
            try:
                entry["function"], functions[key] = identity_of(function), function
            except ValueError as error:
                raise ReportgenError(f"metrics.{key}: {error}") from None
        elif not isinstance(each, Mapping):
            raise ReportgenError(
                f"metrics.{key}: found {quoted(each)}. Give a function, or keys such as formula."
            )
        defined[f"metrics.{key}"] = entry
    return defined, functions


def _by_key(given: object) -> dict[str, object]:
    if isinstance(given, Mapping):
        return {str(key): each for key, each in given.items()}
    every = () if given is None else given if isinstance(given, list | tuple) else [given]
    named = {name_of(each): each for each in every if callable(each)}
    if len(named) < len(every) or "lambda" in named:
        raise ReportgenError(
            'metrics: give functions with names of their own, or a mapping such as {"gain": function}.'
        )
    return {**named}


def with_functions(inputs: Inputs, functions: Functions | None) -> Inputs:
    """Return the inputs with each function in the metric that the settings name it for."""
    passed = (
        replace(metric, compute=function, weights_as=weights_parameter(function))
        for metric in inputs.metrics.of_kind(OfFunction)
        if (function := (functions or {}).get(metric.key)) is not None
    )
    return replace(inputs, metrics=Registry([*inputs.metrics, *passed])) if functions else inputs


def without_signed_metrics(changes: Mapping[str, object], signed: Report) -> dict[str, object]:
    """Return a recheck's changes without the metrics that only repeat the signed report's definitions."""
    before = signed.settings.metrics
    given = {key: changes[name] for key in before if (name := f"metrics.{key}") in changes}
    now = load_settings(Settings(metrics=before), {f"metrics.{key}": given[key] for key in given}).metrics
    for key in given.keys() & now.keys():
        if before[key].function and now[key].function != before[key].function:
            raise ReportgenError(
                f"metrics.{key}: report {signed.id} used the function {before[key].function}, and this is "
                f"{now[key].function}. Pass the same function, or none to judge only the other gates."
            )
    repeated = [f"metrics.{key}" for key in given if now.get(key) == before[key]]
    return {name: value for name, value in changes.items() if name not in repeated}


def without_functions(stated: Report, fresh: Report) -> tuple[tuple[Report, Report], list[str]]:
    """Return a report and its recomputation without all that rests on Python functions, and what that is."""
    keys = [key for key, each in stated.settings.metrics.items() if each.function]
    if not keys:
        return (stated, fresh), []
    gates = [gate for gate in stated.gates if gate.metric in keys]
    # A gate on a slice decides the order of its groups, and which of them host the smallest.
    slices = [*dict.fromkeys(gate.slice for gate in gates if gate.slice)]
    said = [f"Not recomputed, as no report holds a Python function's code: the figures of {listed(keys)}."]
    said += [f"Nor were the gates {listed(gate.name for gate in gates)}, nor the verdict."] * bool(gates)
    said += [f"Nor were the slices {listed(slices)}, which those gates judge."] * bool(slices)
    said += ["To check them, repeat the call in Python with the same metrics=. It gives the same report id."]
    # The verdict cannot be recomputed, but it must still follow from the gates that the report states.
    if gates:
        verdict = stated.verdict if stated.recheck else verdict_of(stated.gates)
        fresh = fresh.model_copy(update={"verdict": verdict})
    return (_without(stated, keys, slices), _without(fresh, keys, slices)), said


def _without(report: Report, keys: Sequence[str], slices: Sequence[str]) -> Report:
    def pruned(part: Any) -> Any:
        if isinstance(part, Gate | Estimate) or not isinstance(part, Part | dict | tuple):
            return part
        if isinstance(part, tuple):
            return tuple(
                pruned(each) for each in part if not (isinstance(each, Gate) and each.metric in keys)
            )
        if isinstance(part, dict):
            lost = [key for key in keys if isinstance(part.get(key), Estimate)]
            return {key: pruned(each) for key, each in part.items() if key not in lost}
        update = {name: pruned(getattr(part, name)) for name in part.model_fields_set}
        if isinstance(part, Ranked) and len(update["gates"]) < len(part.gates):
            update["verdict"] = verdict_of(update["gates"])
        return part.model_copy(update=update)

    kept = tuple(one for one in report.slices if one.name not in slices)
    result: Report = pruned(report.model_copy(update={"slices": kept}))
    return result
