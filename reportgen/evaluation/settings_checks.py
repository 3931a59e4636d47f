"""Refusing, before any work is done, settings that the data cannot serve."""

from collections.abc import Iterator, Mapping

from reportgen.errors import ReportgenError, quoted, suggestion
from reportgen.predictions import Inputs, Predictions
from reportgen.settings.criteria import EVERY_CLASS, GateSettings, Rule
from reportgen.settings.model import Settings
from reportgen.stats.catalogue import METRICS, split_key

MAX_TABLES = 100_000
"""Groups × classes × thresholds: each is a confusion table with some twenty figures."""

_OF_ALL_CLASSES = ("accuracy", "error_rate", "balanced_accuracy", "mcc", "kappa", "log_loss", "roc_auc_ovo")


def check_settings_fit(inputs: Inputs, wanted: Mapping[str, float | Rule]) -> None:
    settings, test = inputs.settings, inputs.test
    problems = [
        *_threshold_problems(settings, test, wanted),
        *_task_problems(settings, test, wanted),
        *(
            f"gates.{name}{problem}"
            for name, gate in settings.gates.items()
            for check in (_gate_references, _gate_classes)
            for problem in check(gate, test, wanted)
        ),
    ]
    if problems:
        raise ReportgenError("\n".join(problems))


def _threshold_problems(
    settings: Settings, test: Predictions, wanted: Mapping[str, float | Rule]
) -> Iterator[str]:
    if wanted and test.candidate.score is None:
        yield "thresholds: the model gives labels, not scores. Name a score column, or remove the thresholds."
    is_probability = test.candidate.scale == "probability" or (
        test.is_multiclass and test.candidate.scale == "logit"
    )
    for name, ask in wanted.items():
        if is_probability and not isinstance(ask, Rule) and not 0 <= ask <= 1:
            yield (
                f"thresholds.{name}: {ask:g} lies outside the scores, which are probabilities. "
                "Write 70% as 0.7, or set data.scale to raw."
            )
    if settings.operating is not None and settings.operating not in wanted:
        yield (
            f"operating: no threshold {quoted(settings.operating)}. {suggestion(settings.operating, wanted)}"
        )
    own = settings.champion.thresholds if settings.champion else {}
    if (
        test.champion
        and test.champion.score is not None
        and test.candidate.score is None
        and not test.is_multiclass
    ):
        if len(own) != 1:
            yield (
                "champion.thresholds: the champion gives scores and the candidate labels. "
                "Give it one threshold."
            )
    else:
        for name in own.keys() - wanted.keys():
            yield f"champion.thresholds: no threshold {quoted(name)}. {suggestion(name, wanted)}"


def _task_problems(
    settings: Settings, test: Predictions, wanted: Mapping[str, float | Rule]
) -> Iterator[str]:
    if test.is_multiclass:
        for key in ("costs", "prevalence", "operating"):
            if getattr(settings, key) is not None:
                yield f"{key}: this is for two classes, and the data has {len(test.classes)}. Remove it."
    groups = 1 + sum(len(grouping.names) for grouping in test.slices.values())
    tables = groups * (len(test.classes) * (1 + len(wanted)) if test.is_multiclass else len(wanted))
    if tables > MAX_TABLES:
        yield (
            f"slices: groups × classes × thresholds come to {tables:,} tables, and the limit is "
            f"{MAX_TABLES:,}. "
            "Use fewer thresholds or coarser slices."
        )


def _gate_references(
    gate: GateSettings, test: Predictions, wanted: Mapping[str, float | Rule]
) -> Iterator[str]:
    metric = split_key(gate.metric)[0]
    if gate.threshold is not None and not metric.at_threshold:
        yield f".threshold: {gate.metric} does not depend on a threshold. Remove it."
    elif gate.threshold is not None and gate.threshold not in wanted:
        yield f".threshold: no threshold {quoted(gate.threshold)}. {suggestion(gate.threshold, wanted)}"
    elif metric.at_threshold and not wanted and not test.is_multiclass and test.candidate.score is not None:
        yield f": {gate.metric} needs a threshold, and raw scores have no default. Give one with --threshold."
    if gate.slice is not None and gate.slice not in test.slices:
        yield f".slice: no slice {quoted(gate.slice)}. {suggestion(gate.slice, test.slices)}"


def _gate_classes(gate: GateSettings, test: Predictions, wanted: Mapping[str, float | Rule]) -> Iterator[str]:
    is_average = gate.metric not in METRICS or gate.metric == "roc_auc_ovo"
    if not test.is_multiclass:
        if is_average:
            yield f".metric: {gate.metric} is for three or more classes. Use the plain metric."
        if gate.class_ is not None:
            yield ".class: with two classes every metric is about the positive one. Remove it."
    elif gate.class_ is None:
        if not is_average and gate.metric not in _OF_ALL_CLASSES:
            average = f"use {gate.metric}_macro, or " if METRICS[gate.metric].averaged else ""
            yield (
                f'.metric: {gate.metric} is per class: {average}add class: NAME, or class: "*" for every '
                "class."
            )
        elif gate.threshold is not None:
            yield ".threshold: a threshold applies to one class against the rest. Add class, or remove it."
    elif is_average:
        yield f".class: {gate.metric} is over all classes. Remove class, or use the plain metric."
    elif gate.class_ != EVERY_CLASS and gate.class_ not in test.classes:
        yield f".class: no class {quoted(gate.class_)}. {suggestion(gate.class_, test.classes)}"
