"""What a recheck takes from the signed report, and how it judges the gates that compare with something."""

from collections.abc import Callable, Iterator, Sequence

from reportgen.disclosure.small_groups import small_groups
from reportgen.earlier_releases.reports import recovered_profile
from reportgen.evaluation.gate_judging import worst_of
from reportgen.evaluation.recheck.missing_labels import UNEVEN, follows_output
from reportgen.evaluation.safeguards import withheld
from reportgen.findings import about_data, about_grades
from reportgen.report.figures import Contrast, Estimate, Results
from reportgen.report.gates import Gate
from reportgen.report.judgements import figures_at, lacks_grades
from reportgen.report.model import FEWEST_CASES, Report
from reportgen.report.recheck import Cases, Labels, Profile, Reference, Signed
from reportgen.report.signoff import SignOff, SignOffState, conditions, review_date
from reportgen.settings.criteria import PSI
from reportgen.settings.data_sections import TEST

_Groups = Iterator[tuple[str | None, bool, Results, Results]]
_DOUBTS = {about_data.ROWS_DROPPED.code: "unscored-rows", about_data.REPEATED_IDS.code: "repeats-unweighed"}


def signed_of(report: Report, state: SignOffState, signoffs: Sequence[SignOff]) -> Signed:
    compared = {gate.slice for gate in report.gates if gate.compares and not gate.against}
    named = {gate.against for gate in report.gates}
    findings_by_set = {TEST: report.findings} | {each.name: each.findings for each in report.datasets}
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
        profile=_profile(report),
        state=state,
        conditions=tuple(conditions(signoffs)),
        review_by=review_date(signoffs),
        cases=cases_of(report),
        small_groups=small_groups(report),
        waived_gates=report.waived_gates,
        champion=report.comparison.champion if report.comparison and compared else None,
        dataset_champions={each.name: each.champion for each in report.datasets if each.champion},
        dataset_cases=tuple(
            Cases.of(each.sha256, each.results, each.profile, has_ids=False)
            for each in report.datasets
            if each.distinct_cases >= FEWEST_CASES
        ),
        references={
            each.name: Reference(results=each.results, profile=each.profile)
            for each in report.datasets
            if each.name in named and each.profile
        },
        incomplete_sets=tuple(
            name
            for name, findings in findings_by_set.items()
            if any(each.code == about_data.ROWS_DROPPED.code for each in findings)
        ),
        champion_groups={
            one.name: {group.name: group.champion for group in one.groups if group.champion}
            for one in report.slices
            if one.name in compared
        },
    )


def cases_of(report: Report) -> Cases:
    has_ids = bool(report.settings.data.id)
    return Cases.of(report.data.cases_sha256, report.candidate, report.profile, has_ids=has_ids)


def _per_case(gate: Gate, report: Report) -> Gate:
    """Restate a limit on the total cost as one per case.

    A total would pass on any data that is small enough.
    """
    if gate.metric != "cost" or gate.slice:
        return gate
    mass = _mass(
        next((each.results for each in report.datasets if each.name == gate.dataset), report.candidate)
    )
    estimate = Estimate.of(*(float(end) / mass for end in gate.estimate.numbers))
    return gate.model_copy(
        update={"metric": "cost_per_case", "limit": gate.limit / mass, "estimate": estimate}
    )


def _profile(report: Report) -> Profile:
    if report.profile:
        return report.profile
    slices = (one for one in report.slices if one.kind != "period")
    weights = {one.name: {group.name: _mass(group.candidate) for group in one.groups} for one in slices}
    return Profile(**recovered_profile(report.model_dump(), weights))


def _mass(results: Results) -> float:
    """Return the total weight of the cases, or their number if no confusion table tells the weight."""
    one = next(iter(results.classes.values()), results)
    totals = (
        sum(figures[cell].value or 0.0 for cell in ("tp", "fp", "fn", "tn") if cell in figures)
        for figures in (one.overall, *one.at.values())
    )
    return next(filter(None, totals), results.overall["rows"].value or 0.0)


def further_gates(
    signed: Signed, report: Report, labels: Labels, psi_from: Callable[[Profile], Estimate]
) -> Iterator[Gate]:
    """Judge the signed gates that the new cases cannot settle alone.

    The new cases take the place of the rows that were judged. What those were compared with, the champion or
    another data set, keeps its signed figures, and the interval is unpaired.
    """
    for each in (each for each in signed.gates if each not in signed.standing_gates):
        gate = each.model_copy(update={"dataset": None})
        champion = signed.dataset_champions.get(each.dataset) if each.dataset else signed.champion
        doubt = _doubt(gate, signed, report)
        if gate.definition.is_total:
            yield unjudged(gate, "not-rechecked")
        elif gate.metric == PSI:
            psi = psi_from(_reference(gate, signed).profile)
            gate = gate.model_copy(update={"status": gate.status_on(psi), "estimate": psi, "note": None})
            yield withheld(gate, doubt) if doubt and gate.status == "pass" else gate
        elif judged := list(_each_subject(gate, _groups(gate, signed, champion, report), doubt, labels)):
            yield worst_of(judged)
        else:
            yield unjudged(gate, "undefined-group")


def _reference(gate: Gate, signed: Signed) -> Reference:
    test = Reference(results=signed.results, profile=signed.profile)
    return signed.references.get(gate.against or TEST, test)


def _doubt(gate: Gate, signed: Signed, report: Report) -> str | None:
    """Return a reason why the new cases, or the set that they are compared with, can earn no pass."""
    # A signed pass shows that the rows which that set lost had been scored, and lacked some other value.
    if gate.against in signed.incomplete_sets and gate.status != "pass":
        return "unscored-rows"
    if gate.metric == PSI and any(map(lacks_grades, (report.candidate, _reference(gate, signed).results))):
        return about_grades.GRADES_MISSING.code
    return next((_DOUBTS[each.code] for each in report.findings if each.code in _DOUBTS), None)


def unjudged(gate: Gate, why: str) -> Gate:
    group = gate.group if gate.one_group else None
    unknown = {"status": "inconclusive", "estimate": Estimate(note=why), "note": why, "group": group}
    return gate.model_copy(update=unknown | {"statuses": {}, "more_cases": None, "other_group": None})


def _each_subject(gate: Gate, groups: _Groups, doubt: str | None, labels: Labels) -> Iterator[Gate]:
    for group, is_small, now, then in groups:
        for name in now.classes if gate.every_class else [gate.class_name]:
            sides = (
                each if name is None else each.classes.get(name, Results(overall={})) for each in (now, then)
            )
            found = Contrast.unpaired(gate.definition, *(figures_at(each, gate.threshold) for each in sides))
            status, note = gate.status_on(found.difference), None
            if labels.gaps and (status != "fail" or follows_output(labels)):
                status, note = "inconclusive", UNEVEN
            elif status == "pass" and (note := "small-group" if is_small else doubt):
                status = "inconclusive"
            outcome = {"status": status, "estimate": found.difference, "note": note, "more_cases": None}
            yield gate.model_copy(update=outcome | {"group": group, "class_name": name})


def _groups(gate: Gate, signed: Signed, champion: Results | None, report: Report) -> _Groups:
    """Yield each group's name, whether it is small, its new figures and the signed ones to compare with."""
    if gate.against:
        yield None, False, report.candidate, _reference(gate, signed).results
    elif gate.slice is None and champion:
        yield None, False, report.candidate, champion
    earlier = signed.champion_groups.get(gate.slice or "", {})
    for group in next((one.groups for one in report.slices if one.name == gate.slice), ()):
        if not gate.one_group or group.name == gate.group:
            unseen = Results(overall={gate.metric: Estimate(note="undefined-group")})
            yield group.name, group.small, group.candidate, earlier.get(group.name, unseen)
