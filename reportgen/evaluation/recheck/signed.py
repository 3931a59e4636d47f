"""What a recheck takes from the signed report."""

from collections.abc import Sequence

import numpy as np

from reportgen.disclosure.small_groups import small_groups
from reportgen.report.figures import Estimate, Results
from reportgen.report.gates import Gate
from reportgen.report.model import Curve, Report
from reportgen.report.profile import Histogram, Profile
from reportgen.report.recheck import Cases, Signed
from reportgen.report.signoff import SignOff, SignOffState, conditions, review_date
from reportgen.stats.significance import cases_behind
from reportgen.stats.stability import just_below


def signed_of(report: Report, state: SignOffState, signoffs: Sequence[SignOff]) -> Signed:
    compared = {gate.slice for gate in report.gates if gate.compares}
    return Signed(
        id=report.id,
        created=report.created,
        period=report.data.period,
        classes=report.data.classes,
        data_sha256=report.data.sha256,
        verdict=report.verdict,
        scale=report.data.scale,
        gates=tuple(_per_case(gate, report) for gate in report.gates),
        results=report.candidate,
        profile=report.profile or _recovered(report),
        state=state,
        conditions=tuple(conditions(signoffs)),
        review_by=review_date(signoffs),
        cases=cases_of(report),
        small_groups=small_groups(report),
        waived_gates=report.waived_gates,
        champion=report.comparison.champion if report.comparison and compared else None,
        champion_groups={
            one.name: {group.name: group.champion for group in one.groups if group.champion}
            for one in report.slices
            if one.name in compared
        },
    )


def cases_of(report: Report) -> Cases:
    return Cases.of(report.data.cases_sha256, report.candidate, has_ids=bool(report.settings.data.id))


def _per_case(gate: Gate, report: Report) -> Gate:
    """A limit on the total cost would pass on any data that is small enough."""
    if gate.metric != "cost" or gate.slice:
        return gate
    mass = _mass(report.candidate)
    estimate = Estimate.of(*(float(end) / mass for end in gate.estimate.numbers))
    return gate.model_copy(
        update={"metric": "cost_per_case", "limit": gate.limit / mass, "estimate": estimate}
    )


def _recovered(report: Report) -> Profile:
    """Format 1 stored no profile. Its curve has exact counts, and its confusion tables the rest."""
    groups = {}
    for one in (one for one in report.slices if one.kind != "period"):
        masses = {group.name: _mass(group.candidate) for group in one.groups}
        groups[one.name] = {name: mass / sum(masses.values()) for name, mass in masses.items()}
    outputs = [_of_curve(report.curve)] if report.curve else [_of_decisions(report)]
    return Profile(size=_size(report), outputs=tuple(outputs), groups=groups)


def _of_curve(curve: Curve) -> Histogram:
    """At the stored thresholds nearest to tenths. The outer bins are open, as the range is not known."""
    above = np.add(curve.tp, curve.fp) / (curve.positives + curve.negatives)
    nearest = np.unique(np.abs(above - np.arange(1, 10)[:, None] / 10).argmin(axis=1))[::-1]
    edges = just_below(np.array(curve.threshold)[nearest])
    return Histogram(edges=edges.tolist(), shares=np.maximum(-np.diff([1, *above[nearest], 0]), 0).tolist())


def _of_decisions(report: Report) -> Histogram:
    results = report.candidate
    shares = [each.overall["flag_rate"].value or 0.0 for each in results.classes.values() or [results]]
    shares = shares if results.classes else [1 - shares[0], shares[0]]
    edges = tuple(n + 0.5 for n in range(len(shares) - 1))
    return Histogram(edges=edges, shares=tuple(shares), classes=report.data.classes)


def _mass(results: Results) -> float:
    """The weight of the cases; their number, if there is no confusion table to tell it."""
    one = next(iter(results.classes.values()), results)
    totals = (
        sum(figures[cell].value or 0.0 for cell in ("tp", "fp", "fn", "tn") if cell in figures)
        for figures in (one.overall, *one.at.values())
    )
    return next(filter(None, totals), results.overall["rows"].value or 0.0)


def _size(report: Report) -> float:
    """With weights, the size behind the interval of a share of all cases."""
    overall = report.candidate.overall
    size = min(overall["rows"].value or 1.0, report.data.clusters or np.inf)
    share = overall.get("prevalence") or overall["accuracy"]
    if report.data.weighted and share.value and share.high and share.value < share.high < 1:
        return min(size, cases_behind(share.value, share.high))
    return size
