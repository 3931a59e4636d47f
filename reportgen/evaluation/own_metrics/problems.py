"""Refusing the settings in which a column's mean or a function could not be measured as asked."""

from collections.abc import Iterator

from reportgen.errors import quoted
from reportgen.evaluation.function_figures import MOST_GROUPS
from reportgen.predictions import CANDIDATE, CHAMPION, Inputs
from reportgen.settings.criteria import BAND, GateSettings, Rule
from reportgen.stats.bootstrap import MAX_CASES
from reportgen.stats.metrics.own_kinds import MeanOfColumn, OfFunction


def function_problems(metric: OfFunction, inputs: Inputs) -> Iterator[str]:
    yield from _rule_problems(metric, inputs)
    if metric.compute is None:
        return
    test, place = inputs.test, f"metrics.{metric.key}"
    has_scores = test.candidate.score is not None
    if metric.takes == "either" and has_scores:
        yield (
            f"{place}: {metric.formula} could mean the model's scores or its decisions. Name the second "
            "parameter y_score or y_pred."
        )
    if metric.takes == "score" and not has_scores:
        yield f"{place}: {metric.formula} asks for scores, and the model gives none. Take y_pred instead."
    if test.sample.weight is not None and metric.weights_as is None:
        yield f"{place}: the cases have weights, and the function takes none. Give it a sample_weight."
    if test.cases > MAX_CASES:
        yield _too_many(place, test.cases)


def _too_many(place: str, cases: int) -> str:
    return (
        f"{place}: a function is resampled on at most {MAX_CASES:,} cases, and there are {cases:,}. Use a "
        "formula or mean_of, or take a sample."
    )


def _rule_problems(metric: OfFunction, inputs: Inputs) -> Iterator[str]:
    # A recheck solves no rule.
    for name, rule in () if inputs.frozen else inputs.settings.thresholds.items():
        if not (isinstance(rule, Rule) and metric.key in rule.metrics):
            continue
        if inputs.test.task != "binary":
            yield f"thresholds.{name}: the function {metric.key} cannot choose a threshold for each class."
        elif metric.compute is None:
            yield (
                f"thresholds.{name}: it cannot be computed without the Python function of {metric.key}, "
                "whose code no report or settings file holds. Pass it to reportgen.evaluate(metrics=)."
            )
        for rows in filter(None, [inputs.tuning, *inputs.own_tuning.values()]):
            if rows.cases > MAX_CASES:
                yield _too_many("tuning", rows.cases)


def own_gate_problems(gate: GateSettings, inputs: Inputs, *, has_thresholds: bool) -> Iterator[str]:
    """Yield what is wrong with a gate on a column's mean or on a function, going on from the gate's key."""
    metric, grouping = inputs.metrics[gate.metric], inputs.test.slices.get(gate.slice or "")
    if gate.class_ is not None:
        yield f".class: {metric.key} is one figure over all cases. Remove class."
    if gate.slice == BAND and inputs.settings.bands:
        yield f".metric: a band has no {metric.key}. Remove slice."
    if isinstance(metric, MeanOfColumn):
        # In a recheck the gate is inconclusive instead, so that the other gates are still judged.
        yield from () if inputs.frozen else _lacking_columns(gate, inputs)
        return
    is_undecided = inputs.test.candidate.predicted is None and not has_thresholds
    if is_undecided and metric.at_threshold and inputs.test.task != "multiclass":
        yield f": {metric.key} needs a threshold, and raw scores have no default. Give one with --threshold."
    if gate.threshold is not None and inputs.test.task == "multiclass":
        yield f".threshold: {metric.key} is measured on the predicted classes. Remove threshold."
    if grouping and len(grouping.names) > MOST_GROUPS and not inputs.frozen:
        yield (
            f".slice: a function gets intervals in at most {MOST_GROUPS} groups, and {quoted(gate.slice)} "
            f"has {len(grouping.names):,}. Use a coarser slice."
        )


def _lacking_columns(gate: GateSettings, inputs: Inputs) -> Iterator[str]:
    key, sets = gate.metric, {name: each.rows for name, each in inputs.datasets.items()}
    for name in gate.datasets:
        if name in sets and sets[name].outputs[CANDIDATE].amount(key) is None:
            yield f": the data set {quoted(name)} has no values for {key}. Add the column to it."
    champion = sets.get(gate.dataset or "", inputs.test).outputs.get(CHAMPION)
    if gate.needs_champion and champion and champion.amount(key) is None:
        yield (
            f".max_worsening: the champion has no values for {key}. Add the column to its own table, or name "
            f"its column in metrics.{key}.champion."
        )
