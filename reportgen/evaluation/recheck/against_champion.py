"""The signed gates that the new cases cannot settle alone. None of them counts as met without a check."""

from collections import Counter
from collections.abc import Iterator

from reportgen.evaluation.recheck.missing_labels import follows_output
from reportgen.evaluation.recheck.partly_labelled import UNEVEN
from reportgen.findings import about_data
from reportgen.report.figures import Contrast, Estimate, Results
from reportgen.report.gates import WORST_FIRST, Gate
from reportgen.report.judgements import figures_at
from reportgen.report.model import Report
from reportgen.report.recheck import Labels, Signed
from reportgen.stats.catalogue import split_key

_DOUBTS = {about_data.ROWS_DROPPED.code: "unscored-rows", about_data.REPEATED_IDS.code: "repeats-unweighed"}


def further_gates(signed: Signed, report: Report, labels: Labels) -> Iterator[Gate]:
    """The champion scores no new cases, so its signed figure stands in, with an unpaired interval."""
    for gate in (each for each in signed.gates if each not in signed.standing_gates):
        if split_key(gate.metric)[0].is_total:
            yield _unjudged(gate, "not-rechecked")
        elif judged := list(_each_subject(gate, signed, report, labels)):
            worst = min(judged, key=_rank)
            statuses = dict(Counter(each.status for each in judged)) if gate.statuses else {}
            yield worst.model_copy(update={"statuses": statuses})
        else:
            yield _unjudged(gate, "undefined-group")


def _unjudged(gate: Gate, why: str) -> Gate:
    group = gate.group if gate.one_group else None
    unknown = {"status": "inconclusive", "estimate": Estimate(note=why), "note": why, "group": group}
    return gate.model_copy(update=unknown | {"statuses": {}, "more_cases": None, "other_group": None})


def _each_subject(gate: Gate, signed: Signed, report: Report, labels: Labels) -> Iterator[Gate]:
    doubt = next((_DOUBTS[each.code] for each in report.findings if each.code in _DOUBTS), None)
    for group, is_small, now, then in _groups(gate, signed, report):
        for name in now.classes if gate.every_class else [gate.class_name]:
            sides = (
                each if name is None else each.classes.get(name, Results(overall={})) for each in (now, then)
            )
            found = Contrast.unpaired(gate.metric, *(figures_at(each, gate.threshold) for each in sides))
            status, note = gate.status_on(found.difference), None
            if labels.gaps and (status != "fail" or follows_output(labels)):
                status, note = "inconclusive", UNEVEN
            elif status == "pass" and (note := "small-group" if is_small else doubt):
                status = "inconclusive"
            outcome = {"status": status, "estimate": found.difference, "note": note, "more_cases": None}
            yield gate.model_copy(update=outcome | {"group": group, "class_name": name})


def _groups(
    gate: Gate, signed: Signed, report: Report
) -> Iterator[tuple[str | None, bool, Results, Results]]:
    """Each with whether it is small, the model's figures now, and the champion's then."""
    if gate.slice is None and signed.champion:
        yield None, False, report.candidate, signed.champion
    earlier = signed.champion_groups.get(gate.slice or "", {})
    for group in next((one.groups for one in report.slices if one.name == gate.slice), ()):
        if not gate.one_group or group.name == gate.group:
            unseen = Results(overall={gate.metric: Estimate(note="undefined-group")})
            yield group.name, group.small, group.candidate, earlier.get(group.name, unseen)


def _rank(gate: Gate) -> tuple[int, float]:
    value = gate.estimate.value
    return WORST_FIRST.index(gate.status), -float("inf") if value is None else gate.margin(value)
