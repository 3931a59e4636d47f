"""What a test of a given size can show for each gate, if the model is as good as these rows say."""

from dataclasses import replace
from typing import NamedTuple

from reportgen.evaluation.gate_judging import figures_of, rounded_cases
from reportgen.report.figures import Estimate
from reportgen.report.gates import Gate
from reportgen.report.model import Report
from reportgen.settings.criteria import PSI
from reportgen.stats.planning import Prospect, chance_of_all, growth_for

WANTED_CHANCE = 0.8


class GatePlan(NamedTuple):
    """What a test can show for one gate."""

    gate: str
    estimate: float | None
    """The figure on these rows. Of several groups or classes, it is the worst."""
    supported_limit: float | None
    """The strictest limit that these rows meet, or None if they earn no pass at any limit."""
    chance: float | None
    """The chance of a pass in a new test. It is None if more cases are not what the gate lacks."""
    rows_needed: int | None
    """The size of a test that passes four times in five, or None if no size would."""


def rows_of(gate: Gate, report: Report) -> float:
    """Return the number of cases in the data set that the gate judges."""
    results = next((each.results for each in report.datasets if each.name == gate.dataset), report.candidate)
    return results.overall["rows"].value or 0.0


def plan_of(gate: Gate, report: Report, rows: int | None = None) -> GatePlan:
    """Plan a test of `rows` cases, or of the present size. A set that the gate compares with grows alike."""
    value, present = gate.estimate.value, rows_of(gate, report)
    supported = gate.supported_limit
    if gate.basis == "estimate" and value is not None and gate.note is None:
        supported = gate.strictest_limit([Estimate(value, value, value)])
    prospects = _prospects(gate, report) if supported is not None else None
    # A total grows with the cases, so its limit means something else at another size.
    if not prospects or gate.definition.is_total:
        return GatePlan(gate.name, value, supported, None, None)
    chance = chance_of_all(prospects, (rows or present) / present)
    growth = growth_for(prospects, WANTED_CHANCE)
    return GatePlan(gate.name, value, supported, chance, rounded_cases(present * growth))


def _as_safeguarded(gate: Gate, found: Estimate) -> Estimate:
    """Return the figure with the wider interval that a safeguard holds it to, as for repeated cases."""
    end = gate.model_copy(update={"limit": gate.supported_limit}).boundary
    return replace(found, low=end) if gate.needs_high else replace(found, high=end)


def _prospects(gate: Gate, report: Report) -> list[Prospect] | None:
    figures = [gate.estimate]
    if not (gate.dataset or gate.against or gate.metric == PSI):
        # A judged gate names its worst group, and every group must pass.
        asked = gate if gate.one_group else gate.model_copy(update={"group": None})
        figures = [found for _, found in figures_of(asked, gate.class_name, report)]
    if gate.supported_limit not in (None, gate.strictest_limit(figures)):
        figures = [_as_safeguarded(gate, found) if found == gate.estimate else found for found in figures]
    prospects = [prospect for found in figures if (prospect := gate.prospect(found))]
    if len(prospects) < len(figures) or gate.note:
        return None
    return prospects
