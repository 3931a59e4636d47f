"""About how many more cases would settle an inconclusive gate, if its estimate holds."""

from math import ceil, floor, log10

from reportgen.evaluation.estimates import AGREE
from reportgen.report.figures import Estimate
from reportgen.report.gates import Gate
from reportgen.stats.catalogue import split_key
from reportgen.stats.exposure import Exposure
from reportgen.stats.metric import Rate


def growth_to_settle(gate: Gate, found: Estimate, exposure: Exposure) -> float:
    """How many times the data it takes for the interval, and any unseen failure, to clear the limit."""
    value, limit, metric = exposure.value, gate.boundary, split_key(gate.metric)[0]
    side = int(value < limit)
    end, unseen, worst = (found.low, found.high)[side], exposure[1:3][side], exposure.ends()[side]
    if end is None or (gate.is_met_by(value) and gate.margin(value) <= 2 * gate.margin(limit)):
        return float("inf")
    # An interval shrinks with the root of the cases, and the room for unseen failures with the cases.
    growth = ((value - end) / (value - limit)) ** 2 if found.note != AGREE else 1.0
    if isinstance(metric, Rate) and not (gate.compares or gate.is_between_groups):
        # Wilson's interval takes its variance at its own end.
        growth *= float("inf") if {limit, end} & {0, 1} else limit * (1 - limit) / (end * (1 - end))
    if not gate.is_met_by(value):
        return growth
    if gate.is_between_groups:
        return max(growth, ((value - worst) / (value - limit)) ** 2)
    # Unseen cases add to the base of a share, which counts for less once there are more cases.
    dilution = 1 - min(abs(value - unseen), 0.99) if metric.unit == "share" else 1
    seen_few = ((value - worst) / (value - limit)) ** 2 if worst != unseen else 1.0
    return max(growth, (value - unseen) / (value - limit) / dilution, seen_few)


def rounded_cases(more: float) -> int | None:
    """Up, to two digits."""
    if not more < 1e12:
        return None
    two_digits: int = 10 ** max(floor(log10(max(more, 1))) - 1, 0)
    return max(ceil(more / two_digits), 1) * two_digits
